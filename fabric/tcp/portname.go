package tcp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"dunlin/fabric/interjob"
)

// A port name is a contact for another job, with what to ask for there and its secret:
//
//	dunlin:SECRET:NUMBER@ADDRESS,ADDRESS/HOST
//
// The number is a port's, or 0 for the process itself.
const scheme = "dunlin:"

var (
	errNoPortName     = errors.New("it is not a name that Dunlin's MPI_Open_port has given, or not the whole of one")
	errUnknownAddress = errors.New("its address is not known here")
)

// portName leaves out the worst addresses if they do not all fit.
func (c contact) portName(number int32, s secret) string {
	for {
		text := fmt.Sprintf("%s%s:%d@%s", scheme, s, number, c)
		if len(text) <= interjob.MaxAddress {
			return text
		}
		c.addresses = c.addresses[:len(c.addresses)-1]
	}
}

func parsePortName(text string) (contact, error) {
	rest, ours := strings.CutPrefix(text, scheme)
	key, rest, _ := strings.Cut(rest, ":")
	digits, rest, _ := strings.Cut(rest, "@")
	number, numberErr := strconv.ParseUint(digits, 10, 31)
	c, err := parseContact(rest)
	if !ours || key == "" || numberErr != nil || err != nil || !strings.Contains(rest, "/") || len(text) > interjob.MaxAddress {
		return contact{}, errNoPortName
	}
	c.secret, c.number = secret(key), int32(number)
	return c, nil
}
