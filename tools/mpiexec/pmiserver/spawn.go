package pmiserver

import (
	"bytes"

	"dunlin/core/boot/pmi"
)

// An Origin is the name of a spawned job, and the port on which its parents wait.
type Origin struct {
	Name, ParentPort string
}

// expectSpawn allows for the one request that may be long.
func (c *conn) expectSpawn(data []byte) {
	if bytes.HasPrefix(data, []byte("cmd=spawn ")) {
		c.decoder.Limit = pmi.SpawnMax
	}
}

// takeSpawn serves Dunlin's own form of the request, which comes on a connection of its own.
func (s *Server) takeSpawn(c *conn, m pmi.Message) error {
	request, err := pmi.ParseSpawn(m)
	if err != nil {
		return err
	}
	s.job.Spawn(request, func(outcome pmi.Outcome) {
		c.send(outcome.Line()) // a rank whose children have come has hung up
	})
	return nil
}

// originFields is empty for any later program that a wrapper runs, since the parents wait only for the first.
func (s *Server) originFields(c *conn) []any {
	if s.job.ParentPort == "" || c.world > 0 {
		return nil
	}
	return []any{"job", pmi.Escape(s.job.Name), "parent", pmi.Escape(s.job.ParentPort)}
}
