// Package interop holds only tests. They check orcwriter and orcreader against
// the engines that matter: Apache ORC in Java (1.5 and 2) and C++, and Trino.
//
// Run them with scripts/test, or with ORCFAN_TEST=all go test ./interop.
// The flag -samples sets how many random files each engine gets.
package interop
