package vector_test

import (
	"testing"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"orcfan/vector"
)

func TestScaleUpAgreesWithArrow(t *testing.T) {
	for n := range 38 {
		for _, v := range []decimal128.Num{decimal128.FromI64(7), decimal128.GetMaxValue(int32(38 - n))} {
			for _, v := range []decimal128.Num{v, v.Negate()} {
				if got, want := vector.ScaleUp(v, n), v.IncreaseScaleBy(int32(n)); got != want {
					t.Errorf("%ve%d is %v, not %v", v.BigInt(), n, want.BigInt(), got.BigInt())
				}
			}
		}
	}
}
