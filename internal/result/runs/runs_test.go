package runs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failedRun(stack string) *Run {
	r, c := New([]string{"build"}), result.NewCell("p", stack, "1.0", "")
	c.Verdict = result.Fail
	r.Cells = append(r.Cells, NewCell(c))
	return r
}

func TestBadFilesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "f:1: unexpected end",
		"[mpich 0:00] fetch\n{}":              "f:1: invalid character 'm'",
		"{\n\"cells\": [\n{\"stack\": 4}]}":   "f:3: cells",
		"[]":                                  "f:1: a run cannot be a JSON array",
		`{"schema": 2, "cells": "new"}`:       "schema 2, and this mpiport reads up to 1",
		`{"schema": 1, "findings": []}`:       "neither cells nor nodes",
		`{"cells": [null]}`:                   "cell 1 names no stack",
		`{"cells": [{"stack": "a"}]}`:         `cell 1 ends as ""`,
		`{"cells": []}` + "\n{\"cells\": []}": "f:2: invalid character '{' after top-level value",
	} {
		if _, err := parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || !usage.Is(err) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	file := filepath.Join(t.TempDir(), "huge.json")
	must(t, os.WriteFile(file, nil, 0o666))
	must(t, os.Truncate(file, 1<<40))
	if _, err := Read(file); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Error(err)
	}
}

func TestStoreAndFind(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	older, newer := failedRun("older"), failedRun("newer")
	// Within a second, ids are in no order.
	older.ID, newer.ID, newer.Started = "20260101-000000-z", "20260101-000000-a", older.Started.Add(time.Millisecond)
	must(t, store.Keep(newer, newer.Cells[0], "make.log", []byte("error")))
	must(t, store.Save(older))
	must(t, store.Save(newer))
	must(t, fsutil.WriteFile(filepath.Join(store.Dir, "20250101-000000-x", fileName), []byte("{"), 0o666))

	var unreadable []error
	if all := store.All(func(err error) { unreadable = append(unreadable, err) }); len(all) != 2 || all[0].ID != older.ID || len(unreadable) != 1 {
		t.Fatal(all, unreadable)
	}
	found, err := store.Find([]string{Last, newer.ID, filepath.Join(store.Dir, newer.ID)})
	if err != nil || len(found) != 1 || found[0].Cells[0].Stack != "newer" {
		t.Fatal(found, err)
	}
	if log, err := found[0].ReadFile(found[0].Cells[0].Files[0]); string(log) != "error" {
		t.Errorf("got %q, %v", log, err)
	}
	must(t, os.Symlink(filepath.Join(store.Dir, older.ID, fileName), filepath.Join(found[0].dir, "link")))
	for _, outside := range []string{"../" + older.ID + "/" + fileName, "link", "/etc/passwd"} {
		if _, err := found[0].ReadFile(outside); err == nil {
			t.Errorf("%s was read", outside)
		}
	}
}

func TestALongLogKeepsBothEnds(t *testing.T) {
	file := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(file, []byte("first\n"+strings.Repeat("a whole line\n", MaxLogBytes/5)+"last\n"), 0o666))
	log, err := ReadLog(file)
	must(t, err)
	rest := string(bytes.ReplaceAll(log, []byte("a whole line\n"), nil))
	if len(log) > MaxLogBytes || !strings.HasPrefix(rest, "first\n[mpiport left out ") || !strings.HasSuffix(rest, " here]\nlast\n") {
		t.Errorf("%d bytes: %q", len(log), rest)
	}
}

func TestRunsComeBackAsTheyWereStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := failedRun(rapid.StringN(1, 20, -1).Draw(t, "stack"))
		c := r.Cells[0]
		c.Error, c.Outcome = rapid.String().Draw(t, "error"), rapid.SampledFrom(Outcomes).Draw(t, "outcome")
		if rapid.Bool().Draw(t, "mixed") {
			c.Mixing = &result.Mixing{Against: "other"}
		}
		stored, _ := json.Marshal(r)
		back, err := parse("f", stored)
		if again, _ := json.Marshal(back); err != nil || !bytes.Equal(stored, again) {
			t.Fatalf("%v\n%s\n%s", err, stored, again)
		}
	})
}

// The file is a real run with its names and paths replaced. It must never be rewritten: users have stored such files.
func TestARunOfSchema1OpensWhole(t *testing.T) {
	const file = "testdata/schema-1.json"
	r, err := Read(file)
	must(t, err)
	stored, err := os.ReadFile(file)
	must(t, err)
	again, err := json.Marshal(r)
	must(t, err)
	var was, is any
	must(t, json.Unmarshal(stored, &was))
	must(t, json.Unmarshal(again, &is))
	expectKept(t, "run", was, is)
}

// expectKept lets later releases add fields.
func expectKept(t *testing.T, path string, was, is any) {
	t.Helper()
	switch was := was.(type) {
	case map[string]any:
		fields, _ := is.(map[string]any)
		for name, value := range was {
			expectKept(t, path+"."+name, value, fields[name])
		}
	case []any:
		items, ok := is.([]any)
		if !ok || len(items) != len(was) {
			t.Errorf("%s was %v, and is %v", path, was, is)
			return
		}
		for i, value := range was {
			expectKept(t, fmt.Sprintf("%s[%d]", path, i), value, items[i])
		}
	default:
		if was != is {
			t.Errorf("%s was %v, and is %v", path, was, is)
		}
	}
}

func FuzzParse(f *testing.F) {
	stored, _ := json.Marshal(failedRun("a"))
	f.Add(stored)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := parse("f", data); err != nil && (!usage.Is(err) || !strings.HasPrefix(err.Error(), "f")) {
			t.Error(err)
		}
	})
}
