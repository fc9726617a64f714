package build

import "testing"

func TestOnlySystemHeadersArePruned(t *testing.T) {
	rules := "a.lo: ../a.c /usr/include/stdio.h \\\n /usr/include-mine/b.h \\\n c.h\n/usr/include/stdio.h:\n\n/usr/include-mine/b.h:\nc.h:\n"
	want := "a.lo: ../a.c /usr/include-mine/b.h c.h\n/usr/include-mine/b.h:\nc.h:\n"
	if got := string(withoutHeadersIn([]byte(rules), []string{"/usr/include"})); got != want {
		t.Errorf("got\n%s", got)
	}
}
