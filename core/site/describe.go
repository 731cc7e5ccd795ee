package site

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ianlancetaylor/demangle"
)

// A Describer puts sites into words. It reads each file once. The zero value is ready.
type Describer struct {
	objects map[string]*object
	known   map[Site]string
}

// Describe returns "solver.c:42 (step)", or without debug information "step+0x1f (solver)", or
// without symbols "solver+0x11af", which addr2line understands.
func (d *Describer) Describe(s Site) string {
	if s.Object == "" {
		return "an unknown place"
	}
	if d.known == nil {
		d.objects, d.known = map[string]*object{}, map[Site]string{}
	}
	if d.known[s] == "" {
		d.known[s] = d.lookUp(s)
	}
	return d.known[s]
}

func (d *Describer) lookUp(s Site) (text string) {
	name := filepath.Base(s.Object)
	defer func() {
		if recover() != nil && text == "" { // debug/elf and debug/dwarf may panic on a damaged file
			text = fmt.Sprintf("%s+%#x", name, s.Offset)
		}
	}()
	o := d.objects[s.Object]
	if o == nil {
		o = new(object)
		d.objects[s.Object] = o
		o.read(s.Object)
	}
	address := o.addressOf(s.Offset)
	text = fmt.Sprintf("%s+%#x", name, address)
	function, start := o.functionAt(address)
	if function != "" {
		text = fmt.Sprintf("%s+%#x (%s)", function, address-start, name)
	}
	if line := o.lineAt(address); line != "" && function != "" {
		return fmt.Sprintf("%s (%s)", line, function)
	} else if line != "" {
		return line
	}
	return text
}

type object struct {
	segments []elf.ProgHeader
	symbols  []elf.Symbol
	debug    *dwarf.Data // may be nil
}

func (o *object) read(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	f, err := elf.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	for _, p := range f.Progs {
		o.segments = append(o.segments, p.ProgHeader)
	}
	exported, _ := f.DynamicSymbols()
	if apart, err := elf.Open(debugFile(f)); err == nil {
		defer apart.Close()
		f = apart
	}
	all, _ := f.Symbols()
	o.symbols = slices.Concat(all, exported)
	o.debug, _ = f.DWARF()
}

// debugFile returns where a distribution would install the debug information of a stripped file.
func debugFile(f *elf.File) string {
	const noteHeader = 16
	if note := f.Section(".note.gnu.build-id"); note != nil {
		if id, _ := note.Data(); len(id) > noteHeader {
			return fmt.Sprintf("/usr/lib/debug/.build-id/%02x/%x.debug", id[noteHeader], id[noteHeader+1:])
		}
	}
	return ""
}

func (o *object) addressOf(offset uint64) uint64 {
	for _, s := range o.segments {
		if s.Type == elf.PT_LOAD && s.Off <= offset && offset < s.Off+s.Filesz {
			return offset - s.Off + s.Vaddr
		}
	}
	return offset
}

func (o *object) functionAt(address uint64) (name string, start uint64) {
	for _, s := range o.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Value <= address && address < s.Value+s.Size {
			return demangle.Filter(s.Name, demangle.NoParams, demangle.NoTemplateParams), s.Value
		}
	}
	return "", 0
}

func (o *object) lineAt(address uint64) string {
	if o.debug == nil {
		return ""
	}
	unit, err := o.debug.Reader().SeekPC(address)
	if err != nil {
		return ""
	}
	lines, _ := o.debug.LineReader(unit)
	// LineReader.SeekPC needs ascending addresses, and compilers put main and cold code elsewhere.
	var entry, next dwarf.LineEntry
	for ; lines != nil && lines.Next(&next) == nil; entry = next {
		if entry.File != nil && !entry.EndSequence && entry.Address <= address && address < next.Address {
			return fmt.Sprintf("%s:%d", filepath.Base(entry.File.Name), entry.Line)
		}
	}
	return ""
}
