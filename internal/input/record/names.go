package record

import (
	"strconv"
	"strings"
	"unicode"
)

// Names finds columns by the names that files give them: as written, else in
// any letter case, else also without spaces, dashes and underscores.
type Names struct {
	exact, folded, loose map[string]int
}

// NewNames indexes the names of columns.
func NewNames(names []string) *Names {
	n := &Names{map[string]int{}, map[string]int{}, map[string]int{}}
	for i, name := range names {
		n.exact[name], n.folded[strings.ToLower(name)] = i, i
		if _, taken := n.loose[loosen(name)]; taken || loosen(name) == "" {
			i = -1
		}
		n.loose[loosen(name)] = i
	}
	return n
}

// Find returns the column that a name means, or -1.
func (n *Names) Find(name string) int {
	if i, ok := n.exact[name]; ok {
		return i
	}
	if i, ok := n.folded[strings.ToLower(name)]; ok {
		return i
	}
	if i, ok := n.loose[loosen(name)]; ok {
		return i
	}
	return -1
}

func loosen(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Positional returns Hive's name for a column that has none.
func Positional(i int) string { return "_col" + strconv.Itoa(i) }

// Commonest returns the width that most lines have, the greater of equals, and how many have it.
func Commonest(widths []int) (width, count int) {
	counts := map[int]int{}
	for _, w := range widths {
		if counts[w]++; counts[w] > count || counts[w] == count && w > width {
			width, count = w, counts[w]
		}
	}
	return width, count
}
