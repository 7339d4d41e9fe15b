package bloom

import (
	"math"
	"slices"
	"testing"
)

// The expected values come from Apache ORC's Java classes Murmur3 and BloomFilter.

func TestBytesHashAsInJava(t *testing.T) {
	for text, want := range map[string]uint64{
		"": 0x74a18dc8f20adb48, "a": 0xddd9b0af19f61187, "orcfile": 0x3c2f12a0b32dfd37,
		"8 bytes!": 0xf5531d49b6b9b1a1, "北京, São Paulo": 0x1363309ba6b22ef0,
	} {
		if got := HashBytes([]byte(text)); got != want {
			t.Errorf("%q: got %x, want %x", text, got, want)
		}
	}
}

func TestAFilterHasTheBitsOfJavas(t *testing.T) {
	var f Filter
	f.Reset(12, 0.01)
	for _, hash := range []uint64{HashInt(-1), HashInt(18_000_000_000), HashFloat(1.5), HashFloat(math.NaN()), HashBytes([]byte("orcfile"))} {
		f.Add(hash)
	}
	if want := []uint64{0x204023088c889080, 0x4198540184020590}; f.Hashes != 7 || !slices.Equal(f.Bits, want) {
		t.Errorf("got %d hashes and %x, want 7 and %x", f.Hashes, f.Bits, want)
	}
}
