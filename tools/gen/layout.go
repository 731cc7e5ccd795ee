package main

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"

	"dunlin/capi/frame"
	"dunlin/core/diag"
	"dunlin/core/handle"
	"dunlin/core/profile"
	"dunlin/core/std"
	"dunlin/tools/api"
)

var handleKinds = map[string]uint8{
	"Comm": handle.Comm, "Group": handle.Group, "Datatype": handle.Datatype, "Op": handle.Op, "Request": handle.Request, "Message": handle.Message,
	"Info": handle.Info, "Errhandler": handle.Errhandler, "Win": handle.Win, "File": handle.File, "Session": handle.Session,
}

// layouts declares in C the memory that C and Go share, from Go's own types.
func layouts() *file {
	f := newCFile("capi/front/shared_gen.h")
	f.line("#pragma once\n\n#include <stddef.h>\n#include <stdint.h>\n\nenum {")
	for _, constant := range []struct {
		name  string
		value int64
	}{
		{"FRAME_C", frame.C}, {"FRAME_LARGE_C", frame.LargeC}, {"FRAME_FORTRAN", frame.Fortran}, {"FRAME_LARGE_FORTRAN", frame.LargeFortran},
		{"FRAME_EXTENSION", frame.Extension}, {"FRAME_NO_STATUS", frame.NoStatus}, {"FRAME_UNWEIGHTED", std.UNWEIGHTED}, {"FRAME_WEIGHTS_EMPTY", std.WEIGHTS_EMPTY},
		{"FRAME_EXIT", frame.Exit}, {"FRAME_INITIALIZED", frame.Initialized}, {"FRAME_FINALIZED", frame.Finalized}, {"FRAME_IDLE", frame.Idle},
		{"FRAME_FORK", frame.Fork}, {"FRAME_BEFORE_FORK", frame.BeforeFork}, {"FRAME_IN_PARENT", frame.InParent}, {"FRAME_IN_CHILD", frame.InChild},
		{"FRAME_ATTACH", frame.Attach}, {"FRAME_ADOPT", frame.Adopt}, {"FRAME_BORROW", frame.Borrow}, {"FRAME_INTERRUPTION", frame.Interruption}, {"FRAME_THREAD_END", frame.ThreadEnd},
		{"FRAME_RESIDENT_FRONT_BYTES", frame.ResidentFrontBytes}, {"FRAME_RESIDENT_IDLE", frame.ResidentIdle},
		{"FRAME_RESIDENT_INSIDE", frame.ResidentInside}, {"FRAME_RESIDENT_OUTSIDE", frame.ResidentOutside},
		{"FRAME_NO_CONVERSION", frame.NoConversion},
		{"FRAME_WIDE_INTEGER", frame.WideInteger}, {"FRAME_WIDE_REAL", frame.WideReal},
		{"HANDLE_SERIALS", handle.Serials}, {"HANDLE_FIRST_STANDARD", frame.FirstStandardHandle},
		{"DIAG_SLOTS", diag.Slots}, {"DIAG_MAX_ARGS", diag.MaxArgs}, {"DIAG_FRAMES", diag.Frames},
		{"DIAG_RUNNING", diag.Running}, {"DIAG_FINALIZED", diag.Finalized}, {"DIAG_FAULTED", diag.Faulted}, {"DIAG_EXITED", diag.Exited},
		{"PROFILE_SITES", profile.Sites}, {"PROFILE_FUNCTIONS", profile.Functions},
	} {
		f.line("    %s = %d,", constant.name, constant.value)
	}
	f.line("};\n")
	f.line("#define FRAME_SECTION_TAG (%#xl)", frame.SectionTag)
	f.line("#define DIAG_MAGIC %#xul\n#define DIAG_FILE_NAME %q", diag.Magic, diag.FileName)
	f.line("#define HANDLE_POINTER %#xl", frame.HandlePointer)
	for _, set := range api.HandleSets {
		f.line("#define HANDLE_%s %#xu", set, handle.Make(handleKinds[set], 0))
	}
	for _, value := range []any{
		frame.Call{}, frame.Core{}, frame.Link{}, frame.Object{}, frame.Section{},
		profile.Entry{}, profile.Table{}, profile.Tally{},
		diag.Fault{}, diag.Header{}, diag.Slot{}, diag.Timestamp{}, diag.Name{}, diag.Page{},
	} {
		cStruct(f, reflect.TypeOf(value))
	}
	return f
}

func cStruct(f *file, t reflect.Type) {
	name := cTypeOf(t)
	f.line("\n%s {", name)
	for field := range t.Fields() {
		if field.Type.Kind() == reflect.Array {
			f.line("    %s %s[%d];", cTypeOf(field.Type.Elem()), snakeCase(field.Name), field.Type.Len())
		} else {
			f.line("    %s %s;", cTypeOf(field.Type), snakeCase(field.Name))
		}
	}
	f.line("};\n_Static_assert(sizeof(%s) == %d, \"C and Go disagree\");", name, t.Size())
}

func cTypeOf(t reflect.Type) string {
	if t.Kind() == reflect.Struct {
		return fmt.Sprintf("struct %s_%s", path.Base(t.PkgPath()), snakeCase(t.Name()))
	}
	return t.Kind().String() + "_t"
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
}
