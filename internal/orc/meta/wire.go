// Package meta holds the protobuf messages of an ORC file as plain structs.
//
// Append methods add a message to a buffer and allocate nothing else. Parse
// methods accept any bytes: they reuse the receiver's slices, and what they
// allocate is bounded by the input's length or by schema.MaxColumns.
//
// The messages are proto2, where an absent field and a zero differ. A field
// whose absence has a meaning is an Opt; every other is always written.
package meta

import (
	"encoding/binary"
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("malformed metadata")

// Opt is a field that may be absent.
type Opt[T any] struct {
	Value T
	Set   bool
}

// Some returns a field that is present.
func Some[T any](value T) Opt[T] { return Opt[T]{value, true} }

func appendUint(b []byte, field protowire.Number, v uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), v)
}

func appendOptUint[T ~int64 | ~uint64](b []byte, field protowire.Number, v Opt[T]) []byte {
	if !v.Set {
		return b
	}
	return appendUint(b, field, uint64(v.Value))
}

func appendOptSigned(b []byte, field protowire.Number, v Opt[int64]) []byte {
	if !v.Set {
		return b
	}
	return appendUint(b, field, protowire.EncodeZigZag(v.Value))
}

func appendOptDouble(b []byte, field protowire.Number, v Opt[float64]) []byte {
	if !v.Set {
		return b
	}
	return protowire.AppendFixed64(protowire.AppendTag(b, field, protowire.Fixed64Type), math.Float64bits(v.Value))
}

func appendBytes[T string | []byte](b []byte, field protowire.Number, v T) []byte {
	b = protowire.AppendTag(b, field, protowire.BytesType)
	return append(protowire.AppendVarint(b, uint64(len(v))), v...)
}

func appendOptBytes(b []byte, field protowire.Number, v Opt[[]byte]) []byte {
	if !v.Set {
		return b
	}
	return appendBytes(b, field, v.Value)
}

func appendPacked(b []byte, field protowire.Number, values ...uint64) []byte {
	if len(values) == 0 {
		return b
	}
	b, start := beginField(b, field)
	for _, v := range values {
		b = protowire.AppendVarint(b, v)
	}
	return endField(b, start)
}

// beginField opens a field of a length not yet known, leaving one byte for it.
func beginField(b []byte, field protowire.Number) (_ []byte, start int) {
	b = append(protowire.AppendTag(b, field, protowire.BytesType), 0)
	return b, len(b)
}

// endField closes the field that beginField opened, moving it up if its length needs more bytes.
func endField(b []byte, start int) []byte {
	length := len(b) - start
	if extra := protowire.SizeVarint(uint64(length)) - 1; extra > 0 {
		b = append(b, make([]byte, extra)...)
		copy(b[start+extra:], b[start:])
	}
	binary.PutUvarint(b[start-1:], uint64(length))
	return b
}

// fieldReader walks a message. A field of the wrong wire type reads as zero.
type fieldReader struct {
	rest   []byte
	err    error
	number protowire.Number
	kind   protowire.Type
	uint   uint64
	bytes  []byte
}

func (f *fieldReader) next() bool {
	if len(f.rest) == 0 || f.err != nil {
		return false
	}
	if b := f.rest; len(b) > 1 && b[0]|b[1] < 0x80 && b[0] >= 8 { // most tags, numbers and lengths take one byte
		f.number, f.kind = protowire.DecodeTag(uint64(b[0]))
		if end := 2 + int(b[1]); f.kind == protowire.BytesType && end <= len(b) {
			f.uint, f.bytes, f.rest = 0, b[2:end], b[end:]
			return true
		} else if f.kind == protowire.VarintType {
			f.uint, f.bytes, f.rest = uint64(b[1]), nil, b[2:]
			return true
		}
	}
	var tag, n int
	f.number, f.kind, tag = protowire.ConsumeTag(f.rest)
	if tag < 0 {
		f.err = errMalformed
		return false
	}
	body := f.rest[tag:]
	f.uint, f.bytes = 0, nil
	switch f.kind {
	case protowire.VarintType:
		f.uint, n = protowire.ConsumeVarint(body)
	case protowire.Fixed64Type:
		f.uint, n = protowire.ConsumeFixed64(body)
	case protowire.Fixed32Type:
		_, n = protowire.ConsumeFixed32(body)
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(body)
	default:
		n = -1
	}
	if n < 0 {
		f.err = errMalformed
		return false
	}
	f.rest = body[n:]
	return true
}

func (f *fieldReader) signed() Opt[int64] { return Some(protowire.DecodeZigZag(f.uint)) }

// repeated adds the field's numbers, packed or not, to dst, which may hold at most limit.
func (f *fieldReader) repeated(dst []uint64, limit int) []uint64 {
	if f.kind == protowire.VarintType {
		dst = append(dst, f.uint)
	}
	for b := f.bytes; len(b) > 0 && len(dst) <= limit; {
		v, n := protowire.ConsumeVarint(b)
		if n < 0 {
			f.err = errMalformed
			break
		}
		dst, b = append(dst, v), b[n:]
	}
	if len(dst) > limit {
		f.err = errMalformed
	}
	return dst
}

// parseElement parses the field as one more element of list, which may hold at most limit.
func parseElement[T any, P interface {
	*T
	parse([]byte) error
}](f *fieldReader, list []T, limit int) []T {
	if len(list) >= limit {
		f.err = errMalformed
		return list
	}
	var zero T
	list = append(list, zero)
	f.err = P(&list[len(list)-1]).parse(f.bytes)
	return list
}
