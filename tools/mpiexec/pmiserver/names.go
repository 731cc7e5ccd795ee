package pmiserver

import "dunlin/core/boot/pmi"

// nameReplies has the requests about names, which only a foreign MPI makes.
var nameReplies = map[string]string{"publish_name": "publish_result", "unpublish_name": "unpublish_result", "lookup_name": "lookup_result"}

// A NameRequest is one of those.
type NameRequest struct{ Command, Service, Port string }

// A NameAnswer is its result.
type NameAnswer struct {
	Done bool
	Port string
}

// Names are the ports that the ranks of a job have published.
type Names struct{ ports map[string]string }

// Serve carries out a request.
func (n *Names) Serve(request NameRequest) NameAnswer {
	port, found := n.ports[request.Service]
	switch {
	case request.Command == "unpublish_name":
		delete(n.ports, request.Service)
	case request.Command != "publish_name":
	case found:
		return NameAnswer{}
	default:
		if n.ports == nil {
			n.ports = map[string]string{}
		}
		port, found = request.Port, true
		n.ports[request.Service] = port
	}
	return NameAnswer{found, port}
}

func (s *Server) serveName(c *conn, m pmi.Message) {
	s.job.Names(NameRequest{m.Command(), m["service"], m["port"]}, func(answer NameAnswer) {
		if reply := nameReplies[m.Command()]; answer.Done {
			c.reply(reply, "port", answer.Port, "info", "ok", "rc", 0, "msg", "success")
		} else {
			c.reply(reply, "rc", 1, "msg", "refused")
		}
	})
}
