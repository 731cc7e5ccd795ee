package errhandling

import (
	"fmt"

	"dunlin/core/attr"
	"dunlin/core/check"
	"dunlin/core/errs"
	"dunlin/core/std"
)

// FirstUserCode is the first error code that a program can add. It is above every ABI's
// MPI_ERR_LASTCODE, so such codes need no translation.
const FirstUserCode = 1 << 30

// A predefined code is its class, so that programs which compare the two work.
type errorCodes struct {
	added    []addedCode
	classes  []int // in order; the last has not been removed
	lastUsed attr.Value
	latest   map[int]string // by class, the last message
	texts    [128]*string   // what MPI_Error_string has said of the first classes, since that message
}

type addedCode struct {
	class   int
	text    string
	hasText bool
	codes   int // that have this class, besides itself
	removed bool
}

func (e *errorCodes) find(code int) *addedCode {
	if i := code - FirstUserCode; i >= 0 && i < len(e.added) && !e.added[i].removed {
		return &e.added[i]
	}
	return nil
}

func (e *errorCodes) add(class int) int {
	e.added = append(e.added, addedCode{class: class})
	return FirstUserCode + len(e.added) - 1
}

// Remember keeps an error's message for MPI_Error_string.
func (p *Part) Remember(code int, message string) {
	if p.codes.latest[code] = message; uint(code) < uint(len(p.codes.texts)) {
		p.codes.texts[code] = nil
	}
}

// ErrorClass implements MPI_Error_class.
func (p *Part) ErrorClass(code int) (int, error) {
	if added := p.codes.find(code); added != nil {
		return added.class, nil
	}
	if std.ErrorName(code) == "" {
		return std.ERR_UNKNOWN, p.lenience.Tolerate(check.UnknownCode, nil, errs.Arg(std.ERR_ARG, "errorcode", "not an error code"))
	}
	return code, nil
}

// ErrorString implements MPI_Error_string.
func (p *Part) ErrorString(code int) (string, error) {
	if added := p.codes.find(code); added != nil {
		return added.text, nil
	}
	texts := p.codes.texts[:]
	if uint(code) < uint(len(texts)) && texts[code] != nil {
		return *texts[code], nil
	}
	code, err := p.ErrorClass(code)
	if err != nil {
		return "", err
	}
	text := std.ErrorName(code) + ": " + errs.Meaning(code)
	if latest, ok := p.codes.latest[code]; ok {
		text = fmt.Sprintf("%s, most recently in %s", text, latest)
	}
	if code < len(texts) {
		texts[code] = &text
	}
	return text, nil
}

// AddErrorClass implements MPI_Add_error_class.
func (p *Part) AddErrorClass() (int, error) {
	class := p.codes.add(FirstUserCode + len(p.codes.added))
	p.codes.classes = append(p.codes.classes, class)
	p.codes.lastUsed.Word, p.codes.lastUsed.Cell = int64(class), int64(class)
	return class, nil
}

// AddErrorCode implements MPI_Add_error_code.
func (p *Part) AddErrorCode(class int) (int, error) {
	added := p.codes.find(class)
	if std.ErrorName(class) == "" && (added == nil || added.class != class) {
		return 0, errs.Arg(std.ERR_ARG, "errorclass", "not an error class")
	}
	if added != nil {
		added.codes++
	}
	return p.codes.add(class), nil
}

// AddErrorString implements MPI_Add_error_string.
func (p *Part) AddErrorString(code int, text string) error {
	added := p.codes.find(code)
	if added == nil {
		return errs.Arg(std.ERR_ARG, "errorcode", "it is not from MPI_Add_error_class or MPI_Add_error_code")
	}
	added.text, added.hasText = text, true
	return nil
}

// RemoveErrorString implements MPI_Remove_error_string.
func (p *Part) RemoveErrorString(code int) error {
	added := p.codes.find(code)
	if added == nil || !added.hasText {
		return errs.Arg(std.ERR_ARG, "errorcode", "it has no string from MPI_Add_error_string")
	}
	added.text, added.hasText = "", false
	return nil
}

// RemoveErrorCode implements MPI_Remove_error_code.
func (p *Part) RemoveErrorCode(code int) error {
	added := p.codes.find(code)
	if added == nil || added.class == code {
		return errs.Arg(std.ERR_ARG, "errorcode", "it is not from MPI_Add_error_code")
	}
	class := p.codes.find(added.class)
	err := p.codes.remove(added, "errorcode")
	if err == nil && class != nil {
		class.codes--
	}
	return err
}

// RemoveErrorClass implements MPI_Remove_error_class.
func (p *Part) RemoveErrorClass(class int) error {
	e := &p.codes
	switch added := e.find(class); {
	case added == nil || added.class != class:
		return errs.Arg(std.ERR_ARG, "errorclass", "it is not from MPI_Add_error_class")
	case added.codes > 0:
		return errs.Arg(std.ERR_ARG, "errorclass", "it still has codes: call MPI_Remove_error_code first")
	default:
		if err := e.remove(added, "errorclass"); err != nil {
			return err
		}
	}
	e.lastUsed.Word = std.ERR_LASTCODE
	for ; len(e.classes) > 0; e.classes = e.classes[:len(e.classes)-1] {
		if last := e.classes[len(e.classes)-1]; e.find(last) != nil {
			e.lastUsed.Word = int64(last)
			break
		}
	}
	e.lastUsed.Cell = e.lastUsed.Word
	return nil
}

func (e *errorCodes) remove(added *addedCode, name string) error {
	if added.hasText {
		return errs.Arg(std.ERR_ARG, name, "it still has a string: call MPI_Remove_error_string first")
	}
	for added.removed = true; len(e.added) > 0 && e.added[len(e.added)-1].removed; {
		e.added = e.added[:len(e.added)-1]
	}
	return nil
}

// LastUsedCode returns the value of the attribute MPI_LASTUSEDCODE, which changes in place.
func (p *Part) LastUsedCode() *attr.Value { return &p.codes.lastUsed }
