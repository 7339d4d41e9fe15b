// Package deal divides work into hands of like weight.
package deal

import (
	"cmp"
	"slices"
)

// Hand is some items, in the order that they were given, and their weight.
type Hand[T any] struct {
	Items  []T
	Weight int64
}

// Evenly deals items into at most n hands, heaviest item first, each to the
// lightest hand. The heaviest hand comes first. Items of no weight are left out.
func Evenly[T any](items []T, n int, weigh func(T) int64) []Hand[T] {
	weights := make([]int64, len(items))
	var order []int
	for i, item := range items {
		if weights[i] = weigh(item); weights[i] > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	hands := make([]Hand[T], min(n, len(order)))
	holder := make([]*Hand[T], len(items))
	for _, i := range order {
		holder[i] = &hands[0]
		for h := range hands {
			if hands[h].Weight < holder[i].Weight {
				holder[i] = &hands[h]
			}
		}
		holder[i].Weight += weights[i]
	}
	for i, hand := range holder {
		if hand != nil {
			hand.Items = append(hand.Items, items[i])
		}
	}
	slices.SortStableFunc(hands, func(a, b Hand[T]) int { return cmp.Compare(b.Weight, a.Weight) })
	return hands
}
