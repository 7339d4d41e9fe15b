// Package e2e tests whole jobs through the built command, one topic to a file.
// harness_test.go holds what they share.
package e2e
