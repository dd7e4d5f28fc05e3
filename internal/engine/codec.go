package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"sync"

	"agent-guard/internal/engine/store"

	"github.com/fxamacker/cbor/v2"
)

// A stored value is a version byte, the CRC-32 of what follows, and CBOR.
const (
	formatVersion = 1
	headerSize    = 5
)

var (
	errNewerFormat = errors.New(
		"the state has a newer format than this agent-guard knows; upgrade it, and restart the session")
	// errUndecodable is the fault of one value that was stored whole. The others are sound.
	errUndecodable = errors.New("a value cannot be decoded")
)

var encoder = sync.OnceValue(func() cbor.EncMode {
	// Sorted maps encode an unchanged document to the same bytes, which the store then need not write.
	mode, _ := cbor.EncOptions{Time: cbor.TimeUnixMicro, Sort: cbor.SortBytewiseLexical}.EncMode()
	return mode
})

// decoder takes all that the encoder writes: any bytes in a string, and any number of elements.
var decoder = sync.OnceValue(func() cbor.DecMode {
	options := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}
	mode, _ := options.DecMode()
	return mode
})

func encode(document any) ([]byte, error) {
	body, err := encoder().Marshal(document)
	value := make([]byte, 0, headerSize+len(body))
	value = append(value, formatVersion)
	value = binary.BigEndian.AppendUint32(value, crc32.ChecksumIEEE(body))
	return append(value, body...), err
}

func decode(value []byte, into any) error {
	if len(value) <= headerSize || crc32.ChecksumIEEE(value[headerSize:]) != binary.BigEndian.Uint32(value[1:]) {
		return fmt.Errorf("%w (a checksum is wrong)", store.ErrDamaged)
	}
	if value[0] != formatVersion {
		return errNewerFormat
	}
	if err := decoder().Unmarshal(value[headerSize:], into); err != nil {
		reflect.ValueOf(into).Elem().SetZero()
		return fmt.Errorf("%w (%w)", errUndecodable, err)
	}
	return nil
}
