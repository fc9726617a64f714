package patch

import (
	"fmt"
	"mime"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"
)

// mboxLine is how git format-patch starts a patch. The date is a constant by which tools know it.
const mboxLine = "From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001"

var sentenceEnd = regexp.MustCompile(`\.( |$)`)

// mailHeaders counts the lines before the blank one in a header that git am can read. It is 0 for any other.
func mailHeaders(lines []string) int {
	end := 0
	for end < len(lines) && (fieldLine.MatchString(lines[end]) || end > 0 && continues(lines[end]) || end == 0 && strings.HasPrefix(lines[0], "From ")) {
		end++
	}
	if start, stop := findField(lines[:end], "From"); start == stop {
		return 0
	}
	return end
}

// subjectOf is the first sentence of a reason, as a mail's header.
func subjectOf(why string) []string {
	sentence := sentenceEnd.Split(strings.Join(strings.FieldsFunc(why, blank), " "), 2)[0]
	return fold("Subject:", strings.Fields("[PATCH] "+mime.QEncoding.Encode("UTF-8", sentence)))
}

// AsMail makes a header one that git am takes, unless it is.
func AsMail(header string, author mail.Address, date time.Time) string {
	lines := strings.Split(strings.TrimRight(header, "\n"), "\n")
	if mailHeaders(lines) > 0 {
		return header
	}
	var p Patch
	_ = p.parseHeader(lines) // Parse reports what is wrong, in the whole text
	start, end := findField(lines, "Subject")
	subject := slices.Clone(lines[start:end])
	if lines = slices.Delete(lines, start, end); start == end {
		subject = subjectOf(p.Why)
	}
	text := fmt.Sprintf("%s\nFrom: %s\nDate: %s\n%s\n", mboxLine, address(author), date.Format(time.RFC1123Z), strings.Join(subject, "\n"))
	text += "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n"
	return text + strings.TrimSpace(strings.Join(lines, "\n")) + "\n---\n"
}

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z -]*$`)

// address quotes a name only where git would.
func address(a mail.Address) string {
	if plainName.MatchString(a.Name) {
		return a.Name + " " + (&mail.Address{Address: a.Address}).String()
	}
	return a.String()
}
