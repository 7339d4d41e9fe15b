package job

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// A piece is some rows of one folder, on their way from a split task to a
// write task. Its first byte says what form they are in.
const (
	pieceOfRows   = iota // vector's wire form, any number of times
	pieceOfStripe        // one finished stripe
)

// pieceKey is the exchange's key for a folder of one of so many outputs: a
// bucket, the output's number and the folder. Each output has a range of
// buckets, so that a task seldom changes outputs.
func pieceKey(output, outputs int, folder string) string {
	bucket := (output<<8 + int(uint8(xxh3.HashString(folder)))) / outputs
	return string(binary.BigEndian.AppendUint16([]byte{byte(bucket)}, uint16(output))) + folder
}

func parsePieceKey(key string) (output int, folder string) {
	return int(key[1])<<8 | int(key[2]), key[3:]
}

// laneOf returns one of the lanes for a key. Those of one output rise with its keys.
func laneOf(key string, outputs int) int { return int(key[0]) * outputs % 256 * lanes / 256 }
