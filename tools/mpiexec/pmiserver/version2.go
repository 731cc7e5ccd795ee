package pmiserver

import (
	"fmt"
	"strings"

	"dunlin/core/boot/pmi"
)

// This file serves PMI-2, which Intel MPI speaks when I_MPI_PMI_LIBRARY names Slurm's libpmi2, as it does at many sites.

// An attribute is a value that the ranks of a host share, and may wait for.
type attribute struct {
	value   *string
	waiting []func(value string, found bool)
}

var nameCommands = map[string]string{"name-publish": "publish_name", "name-unpublish": "unpublish_name", "name-lookup": "lookup_name"}

func (s *Server) answerVersion2(c *conn, m pmi.Message) error {
	respond := func(rc int, fields ...any) {
		if thread := m["thrid"]; thread != "" {
			fields = append([]any{"thrid", thread}, fields...)
		}
		c.send(pmi.Format2(m.Command()+"-response", append(fields, "rc", rc)...))
	}
	respondWith := func(value string, found bool) {
		if found {
			respond(0, "found", "TRUE", "value", value)
		} else {
			respond(0, "found", "FALSE")
		}
	}
	switch key := (Key{c.world, m["key"]}); m.Command() {
	case "fullinit":
		respond(0, "pmi-version", 2, "pmi-subversion", 0, "rank", c.rank, "size", s.job.Size,
			"appnum", s.ranks[c.rank].app.Number, "debugged", "FALSE", "pmiverbose", "FALSE")
	case "job-getid":
		respond(0, "jobid", s.spaceName(c))
	case "kvs-put":
		s.store.Put(key, m["value"])
		respond(0)
	case "kvs-fence":
		s.store.Barrier(c.world, func() { respond(0) })
	case "kvs-get":
		s.store.Get(key, respondWith)
	case "info-getjobattr":
		respondWith(s.jobAttribute(key.Name))
	case "info-putnodeattr":
		s.attribute(key).put(m["value"])
		respond(0)
	case "info-getnodeattr":
		s.attribute(key).get(m["wait"] == "TRUE", respondWith)
	case "name-publish", "name-unpublish", "name-lookup":
		s.job.Names(NameRequest{nameCommands[m.Command()], m["name"], m["port"]}, func(answer NameAnswer) {
			if answer.Done {
				respond(0, "found", "TRUE", "value", answer.Port)
			} else {
				respond(1, "errmsg", "refused")
			}
		})
	case "spawn":
		s.handler.Refused(c.rank, "cannot spawn through PMI-2: unset I_MPI_PMI_LIBRARY")
		respond(1, "errmsg", "refused")
	case "finalize":
		c.version2 = false // the next process begins with a line
		s.handler.Finalized(c.rank)
		respond(0)
	case "abort":
		code := 1
		_, arguments, _ := strings.Cut(m["msg"], "MPI_Abort(")
		_, _ = fmt.Sscanf(arguments, "%s %d", new(string), &code) // only the text has it, if anything does
		s.abortForeign(c, code)
	default:
		return fmt.Errorf("unknown PMI command %.40q", m.Command())
	}
	return nil
}

func (s *Server) attribute(key Key) *attribute {
	if s.attributes[key] == nil {
		s.attributes[key] = &attribute{}
	}
	return s.attributes[key]
}

func (a *attribute) put(value string) {
	for _, answer := range a.waiting {
		answer(value, true)
	}
	a.value, a.waiting = &value, nil
}

func (a *attribute) get(wait bool, answer func(value string, found bool)) {
	switch {
	case a.value != nil:
		answer(*a.value, true)
	case wait:
		a.waiting = append(a.waiting, answer)
	default:
		answer("", false)
	}
}
