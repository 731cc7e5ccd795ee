package tcp

import (
	"encoding/binary"
	"fmt"
)

// After the handshake, a connection carries records. Each starts with a kind and a number.
const (
	recordFrame   = iota + 1 // a frame of that length follows, padded to 8 bytes
	recordPiece              // that much bulk data follows, for the oldest buffer that expects some
	recordAbort              // the job is over, with that status
	recordGoodbye            // nothing follows, and that is no failure
	recordHold               // 1 if a peer holds this job, else 0

	recordHeader = 8

	// maxFrame holds the largest eager message whole.
	maxFrame = 64<<10 + 64
	// maxPiece bounds how long bulk data holds up frames.
	maxPiece = 4 << 20
)

func padded(n int) int { return (n + 7) &^ 7 }

func putRecord(room []byte, kind, number int) {
	binary.LittleEndian.PutUint64(room, uint64(kind)|uint64(number)<<32)
}

// parseRecord returns the first record of in, and its size without any bulk data. The size is 0
// if the record is not all there. room is the most bulk data that may come next.
func parseRecord(in []byte, room int) (kind, number, size int, err error) {
	if len(in) < recordHeader {
		return 0, 0, 0, nil
	}
	kind, number = int(binary.LittleEndian.Uint32(in)), int(binary.LittleEndian.Uint32(in[4:]))
	switch {
	case kind == recordFrame && number > 0 && number <= maxFrame:
		if size = recordHeader + padded(number); size > len(in) {
			size = 0
		}
	case kind == recordPiece && number > 0 && number <= room, kind == recordAbort && number <= 0xff, kind == recordGoodbye && number == 0,
		kind == recordHold && number <= 1:
		size = recordHeader
	default:
		err = fmt.Errorf("it sent a malformed record (kind %d, length %d)", kind, number)
	}
	return kind, number, size, err
}
