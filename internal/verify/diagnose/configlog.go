package diagnose

// configLogPhrase begins each of autoconf's own lines in a config.log.
const configLogPhrase = "configure:{n}:"

// configLog follows the tests in a config.log. Many are meant to fail, so what one
// prints counts only if configure then gives up, or the log stops there.
type configLog struct {
	open bool
	// pending is from the running test, and finished from the one whose result was the last.
	pending, finished occurrencesByTerm
}

// mark reads the words after a configLogPhrase.
func (t *configLog) mark(text []byte, at int, seen occurrencesByTerm) {
	if t.pending == nil {
		t.pending, t.finished = occurrencesByTerm{}, occurrencesByTerm{}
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

func (t *configLog) end(seen occurrencesByTerm) { seen.take(t.pending) }
