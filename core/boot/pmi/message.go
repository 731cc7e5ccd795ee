// Package pmi is the wire format of PMI-1, the line protocol between a rank and its launcher.
//
// A message is one line of space-separated key=value fields, such as
//
//	cmd=put kvsname=job key=address-3 value=7f00
package pmi

import (
	"fmt"
	"strconv"
	"strings"
)

// The sizes that every PMI-1 launcher accepts. Those of keys and values count C's terminating zero.
const (
	KeyMax   = 64
	ValueMax = 1024
	LineMax  = 4096
)

// A Message holds the fields of one line. Their order on the wire carries no meaning.
type Message map[string]string

// Parse decodes a line without its newline. Words that are not fields are skipped, because
// launchers put free text after msg=.
func Parse(line string) (Message, error) {
	m := Message{}
	for word := range strings.SplitSeq(line, " ") {
		if key, value, ok := strings.Cut(word, "="); ok && key != "" {
			m[key] = value
		}
	}
	if m.Command() == "" {
		return nil, fmt.Errorf("no command in the PMI line %.80q", line)
	}
	return m, nil
}

// Format returns the line for a command and its alternating keys and values, none of which may
// hold a space or a newline: see Escape.
func Format(command string, fields ...any) []byte {
	line := []byte("cmd=" + command)
	for i := 0; i < len(fields); i += 2 {
		line = fmt.Appendf(line, " %v=%v", fields[i], fields[i+1])
	}
	return append(line, '\n')
}

// Command returns the name of the request or reply.
func (m Message) Command() string { return m["cmd"] }

// Failed reports whether a reply is a refusal. Launchers may leave rc out when all is well.
func (m Message) Failed() bool { return m["rc"] != "" && m["rc"] != "0" }

// Int returns a numeric field.
func (m Message) Int(key string) (int, error) {
	n, err := strconv.Atoi(m[key])
	if err != nil {
		return 0, fmt.Errorf("PMI message %.40q has %s=%.40q, which is not a number", m.Command(), key, m[key])
	}
	return n, nil
}
