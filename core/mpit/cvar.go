package mpit

import (
	"strconv"
	"strings"
	"sync"

	"dunlin/core/errs"
	"dunlin/core/object"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
	"dunlin/fabric/sys/settings"

	"golang.org/x/sys/unix"
)

// A cvar is a control variable: one of the settings. Writing it sets the environment variable.
type cvar struct {
	name, meaning string
	number        *settings.Setting // nil if it holds text
}

// cvarRoom is the size of the buffer for a text.
const cvarRoom = 4096

var cvars = sync.OnceValue(func() (all []*cvar) {
	for _, s := range settings.All {
		all = append(all, &cvar{s.Name, s.Meaning, &s})
	}
	for _, s := range settings.AllText {
		all = append(all, &cvar{s.Name, s.Meaning, nil})
	}
	return all
})

// FreezeCvars keeps the values that start-up is about to read.
func (p *Part) FreezeCvars() {
	frozen := map[string]string{}
	for _, v := range cvars() {
		frozen[v.name] = p.settingText(v.name)
	}
	p.frozen = frozen
}

func (p *Part) settingText(name string) string {
	if p.frozen != nil {
		return p.frozen[name]
	}
	if level, err := settings.DebugLevel(p.inst.Host.Get); name == settings.Debug.Name && err == nil {
		return strconv.FormatInt(level, 10)
	}
	return strings.TrimSpace(p.inst.Host.Get(name))
}

// TCvarGetNum implements MPI_T_cvar_get_num.
func (p *Part) TCvarGetNum() (int, error) { return len(cvars()), nil }

// TCvarGetIndex implements MPI_T_cvar_get_index.
func (p *Part) TCvarGetIndex(name string) (int, error) {
	return indexOf(cvars(), func(v *cvar) bool { return v.name == name })
}

// TCvarGetInfo implements MPI_T_cvar_get_info.
func (p *Part) TCvarGetInfo(index int) (name string, verbosity int, t *object.Datatype, enumeration int64, meaning string, bind, scope int, err error) {
	v, err := atIndex(cvars(), index)
	if err != nil {
		return "", 0, nil, 0, "", 0, 0, err
	}
	if t = (object.Describe(std.COUNT)); v.number == nil {
		t = object.Describe(std.CHAR)
	}
	return v.name, std.T_VERBOSITY_USER_BASIC, t, noEnumeration, v.meaning, std.T_BIND_NO_OBJECT, std.T_SCOPE_ALL_EQ, nil
}

// TCvarHandleAlloc implements MPI_T_cvar_handle_alloc.
func (p *Part) TCvarHandleAlloc(index int) (handle int64, count int, err error) {
	v, err := atIndex(cvars(), index)
	if err != nil {
		return 0, 0, err
	}
	handle = p.newHandle()
	if p.cvars[handle] = v; v.number == nil {
		return handle, cvarRoom, nil
	}
	return handle, 1, nil
}

// TCvarHandleFree implements MPI_T_cvar_handle_free.
func (p *Part) TCvarHandleFree(handle int64) error {
	_, err := byHandle(p.cvars, handle)
	delete(p.cvars, handle)
	return err
}

// TCvarRead implements MPI_T_cvar_read.
func (p *Part) TCvarRead(handle int64, addr uintptr) error {
	v, err := byHandle(p.cvars, handle)
	if err = errs.First(err, checkToolBuffer(addr)); err != nil {
		return err
	}
	if v.number != nil {
		*mem.At[int64](addr), err = v.number.Read(p.settingText)
		return err
	}
	text := p.settingText(v.name)
	if len(text) >= cvarRoom {
		return toolError(std.T_ERR_INVALID)
	}
	copy(mem.Bytes(addr, len(text)+1), text+"\x00")
	return nil
}

// TCvarWrite implements MPI_T_cvar_write.
func (p *Part) TCvarWrite(handle int64, addr uintptr) error {
	v, err := byHandle(p.cvars, handle)
	switch err = errs.First(err, checkToolBuffer(addr)); {
	case err != nil:
		return err
	case p.frozen != nil:
		return toolError(std.T_ERR_CVAR_SET_NEVER)
	}
	var text string
	if v.number != nil {
		text = strconv.FormatInt(*mem.At[int64](addr), 10)
		_, err = v.number.Read(func(string) string { return text })
	} else if text = unix.BytePtrToString(mem.At[byte](addr)); len(text) >= cvarRoom {
		err = toolError(std.T_ERR_INVALID)
	}
	if err == nil {
		p.inst.Host.Set(v.name, text)
	}
	return err
}
