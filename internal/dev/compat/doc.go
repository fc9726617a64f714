// Package compat holds, from the outside, what the release e3ca1ff promised: its commands, flags,
// Go names, JSON and stored files. The tests build mpiport and mpiprobe, and run them.
//
// testdata/help is today's help text, which -update rewrites:
//
//	go test ./internal/dev/compat -run Help -update
//
// testdata/released came from the release, and a failure against it means that users would break.
// To add a sample, add its command to a script in testdata/scripts, and record with the release's programs:
//
//	MPIPORT_TEST_MPIPORT=/path/to/mpiport MPIPORT_TEST_MPIPROBE=/path/to/mpiprobe \
//	go test ./internal/dev/compat -run Scripts/NAME -record
//
// Without -record, those variables only choose the programs to test.
package compat
