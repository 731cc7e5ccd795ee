package tcp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"dunlin/fabric/interjob"
)

// An invitation is a card for another job, with what to ask for there and its secret:
//
//	dunlin:SECRET:NUMBER@ADDRESS,ADDRESS/HOST
//
// The number is a port's, or 0 for the process itself.
const scheme = "dunlin:"

var (
	errNoInvitation = errors.New("it is not a name that Dunlin's MPI_Open_port has given, or not the whole of one")
	errStranger     = errors.New("its address is not known here")
)

// invitation leaves out the worst addresses if they do not all fit.
func (c card) invitation(number int32, s secret) string {
	for {
		text := fmt.Sprintf("%s%s:%d@%s", scheme, s, number, c)
		if len(text) <= interjob.MaxAddress {
			return text
		}
		c.addresses = c.addresses[:len(c.addresses)-1]
	}
}

func parseInvitation(text string) (card, error) {
	rest, ours := strings.CutPrefix(text, scheme)
	key, rest, _ := strings.Cut(rest, ":")
	digits, rest, _ := strings.Cut(rest, "@")
	number, numberErr := strconv.ParseUint(digits, 10, 31)
	c, err := parseCard(rest)
	if !ours || key == "" || numberErr != nil || err != nil || !strings.Contains(rest, "/") || len(text) > interjob.MaxAddress {
		return card{}, errNoInvitation
	}
	c.secret, c.number = secret(key), int32(number)
	return c, nil
}
