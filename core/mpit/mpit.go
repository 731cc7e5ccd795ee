// Package mpit is the tool information interface, MPI_T: control variables, performance variables and events.
// Its handles are serial numbers, so a stale one is always recognised. A code is all that its errors can say.
package mpit

import (
	"slices"

	"dunlin/core/args"
	"dunlin/core/errs"
	"dunlin/core/instance"
	"dunlin/core/object"
	"dunlin/core/request"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

// A Part is one rank's share of this package.
type Part struct {
	inst     *instance.Instance
	objects  *object.Tables
	requests *request.Pool

	users         int
	lastHandle    int64
	cvars         map[int64]*cvar
	sessions      map[int64]pvarSession
	registrations map[int64]*registration
	events        events

	// These outlast MPI_T_finalize.
	frozen  map[string]string  // the settings as start-up read them
	carried map[string]carried // by each fabric, once they are closed
}

// New returns a Part.
func New(inst *instance.Instance, objects *object.Tables, requests *request.Pool) Part {
	return Part{inst: inst, objects: objects, requests: requests}
}

func toolError(code int) error { return errs.New(code, "%s", std.ErrorName(code)) }

// firstToolHandle is above the enumerations, and every ABI's MPI_T_PVAR_ALL_HANDLES.
const firstToolHandle = 4096

func (p *Part) newHandle() int64 {
	p.lastHandle++
	return firstToolHandle + p.lastHandle
}

func atIndex[T any](list []T, index int) (found T, err error) {
	if uint(index) >= uint(len(list)) {
		return found, toolError(std.T_ERR_INVALID_INDEX)
	}
	return list[index], nil
}

func indexOf[T any](list []T, wanted func(T) bool) (int, error) {
	if index := slices.IndexFunc(list, wanted); index >= 0 {
		return index, nil
	}
	return 0, toolError(std.T_ERR_INVALID_NAME)
}

func byHandle[T any](table map[int64]T, handle int64) (T, error) {
	found, ok := table[handle]
	if !ok {
		return found, toolError(std.T_ERR_INVALID_HANDLE)
	}
	return found, nil
}

func checkToolBuffer(addr uintptr) error {
	if addr < mem.FirstAddress {
		return toolError(std.T_ERR_INVALID)
	}
	return nil
}

// CheckTool refuses a call that needs MPI_T_init_thread.
func (p *Part) CheckTool() error {
	if p.users == 0 {
		return toolError(std.T_ERR_NOT_INITIALIZED)
	}
	return nil
}

// TInitThread implements MPI_T_init_thread.
func (p *Part) TInitThread(required int) (int, error) {
	if required == args.Invalid {
		return 0, toolError(std.T_ERR_INVALID)
	}
	if p.users++; p.users == 1 {
		p.cvars, p.sessions, p.registrations = map[int64]*cvar{}, map[int64]pvarSession{}, map[int64]*registration{}
	}
	return required, nil
}

// TFinalize implements MPI_T_finalize.
func (p *Part) TFinalize() error {
	if p.users--; p.users == 0 {
		for _, r := range p.registrations {
			r.unregister()
		}
		p.cvars, p.sessions, p.registrations = nil, nil, nil
	}
	return nil
}

// An enumeration names the values from 0 up.
type enumeration struct {
	name  string
	items []string
}

const (
	noEnumeration = iota
	phaseEnumeration
	envelopeEnumeration
)

var enumerations = map[int64]enumeration{
	phaseEnumeration:    {"state", []string{instance.Unstarted: "unstarted", instance.Idle: "idle", instance.Connecting: "connecting", instance.Running: "running", instance.Finished: "finished"}},
	envelopeEnumeration: {"envelope", []string{"source", "tag"}},
}

// TEnumGetInfo implements MPI_T_enum_get_info.
func (p *Part) TEnumGetInfo(handle int64) (int, string, error) {
	e, err := byHandle(enumerations, handle)
	return len(e.items), e.name, err
}

// TEnumGetItem implements MPI_T_enum_get_item.
func (p *Part) TEnumGetItem(handle int64, index int) (int, string, error) {
	e, err := byHandle(enumerations, handle)
	if err != nil {
		return 0, "", err
	}
	name, err := atIndex(e.items, index)
	return index, name, err
}

type category struct{ name, meaning string }

const (
	wholeCategory = iota
	settingsCategory
	messagesCategory
	fabricsCategory
	processCategory
)

var categories = []category{
	wholeCategory:    {"dunlin", "All of Dunlin."},
	settingsCategory: {"settings", "The DUNLIN_ variables, which start-up reads."},
	messagesCategory: {"messages", "The matching and buffering of messages."},
	fabricsCategory:  {"fabrics", "What each fabric has carried."},
	processCategory:  {"process", "The library's state, and the handles that the program holds."},
}

// inCategory returns the indices of the items that belong to a category.
func inCategory[T any](index int, list []T, categoryOf func(T) int) (indices []int, err error) {
	for i, item := range list {
		if categoryOf(item) == index {
			indices = append(indices, i)
		}
	}
	_, err = atIndex(categories, index)
	return indices, err
}

// TCategoryGetNum implements MPI_T_category_get_num.
func (p *Part) TCategoryGetNum() (int, error) { return len(categories), nil }

// TCategoryChanged implements MPI_T_category_changed. They never do.
func (p *Part) TCategoryChanged() (int, error) { return 0, nil }

// TCategoryGetIndex implements MPI_T_category_get_index.
func (p *Part) TCategoryGetIndex(name string) (int, error) {
	return indexOf(categories, func(c category) bool { return c.name == name })
}

// TCategoryGetInfo implements MPI_T_category_get_info.
func (p *Part) TCategoryGetInfo(index int) (name, meaning string, cvarCount, pvarCount, categoryCount int, err error) {
	c, err := atIndex(categories, index)
	controls, _ := p.TCategoryGetCvars(index)
	counters, _ := p.TCategoryGetPvars(index)
	parts, _ := p.TCategoryGetCategories(index)
	return c.name, c.meaning, len(controls), len(counters), len(parts), err
}

// TCategoryGetCvars implements MPI_T_category_get_cvars.
func (p *Part) TCategoryGetCvars(index int) ([]int, error) {
	return inCategory(index, cvars(), func(*cvar) int { return settingsCategory })
}

// TCategoryGetPvars implements MPI_T_category_get_pvars.
func (p *Part) TCategoryGetPvars(index int) ([]int, error) {
	return inCategory(index, pvars(), func(v *pvar) int { return v.category })
}

// TCategoryGetEvents implements MPI_T_category_get_events.
func (p *Part) TCategoryGetEvents(index int) ([]int, error) {
	return inCategory(index, eventTypes, func(string) int { return messagesCategory })
}

// TCategoryGetNumEvents implements MPI_T_category_get_num_events.
func (p *Part) TCategoryGetNumEvents(index int) (int, error) {
	indices, err := p.TCategoryGetEvents(index)
	return len(indices), err
}

// TCategoryGetCategories implements MPI_T_category_get_categories.
func (p *Part) TCategoryGetCategories(index int) ([]int, error) {
	return inCategory(index, categories, func(c category) int {
		if c == categories[wholeCategory] {
			return std.UNDEFINED
		}
		return wholeCategory
	})
}
