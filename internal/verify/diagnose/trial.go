package diagnose

// trialPhrase begins each of autoconf's own lines in a config.log.
const trialPhrase = "configure:{n}:"

// trial follows the tests in a config.log. Many are meant to fail, so what one
// prints counts only if configure then gives up, or the log stops there.
type trial struct {
	open bool
	// pending is from the running test, and finished from the one whose result was the last.
	pending, finished sightings
}

// mark reads the words after a trialPhrase.
func (t *trial) mark(text []byte, at int, seen sightings) {
	if t.pending == nil {
		t.pending, t.finished = sightings{}, sightings{}
	}
	says := func(words string) bool { _, same := walkWords(text, words, at, 1); return same }
	t.open = true
	switch {
	case says("checking"):
		clear(t.pending)
		clear(t.finished)
	case says("result:"):
		t.finished.take(t.pending)
		t.open = false
	case says("error:"):
		seen.take(t.finished)
		seen.take(t.pending)
		t.open = false
	case says("creating"):
		clear(t.pending)
	}
}

func (t *trial) end(seen sightings) { seen.take(t.pending) }
