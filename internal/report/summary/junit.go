package summary

import (
	"encoding/xml"
	"io"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time       string          `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr,omitempty"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	Findings   string          `xml:"system-out,omitempty"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite for each cell. It has a failure or an error just where Failed says so.
func (s *Summary) WriteJUnit(w io.Writer) error {
	file := junitFile{Name: "mpiport"}
	for _, e := range s.Cells {
		file.Suites = append(file.Suites, suiteOf(e))
	}
	for _, shard := range s.MissingShards {
		name := "shard " + shard
		file.Suites = append(file.Suites, junitSuite{
			Name: name, Time: "0", Properties: []junitProperty{{"outcome", string(runs.NotRun)}},
			Cases: []junitCase{{Class: name, Name: "run", Time: "0", Error: &junitMessage{Message: "no run of this shard was given"}}},
		})
	}
	if len(s.Nodes) > 0 {
		probe := junitCase{Class: "nodes", Name: "probe", Time: "0", Output: s.Probed()}
		if s.probeFailed() {
			probe.Output, probe.Failure = "", &junitMessage{Message: "a node failed its probe, or did not answer", Text: probe.Output}
		}
		file.Suites = append(file.Suites, junitSuite{Name: "nodes", Time: "0", Properties: []junitProperty{{"nodes", strconv.Itoa(len(s.Nodes))}}, Cases: []junitCase{probe}})
	}
	for i := range file.Suites {
		for _, c := range file.Suites[i].Cases {
			file.count(c)
			file.Suites[i].count(c)
		}
	}
	text, err := xml.MarshalIndent(file, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func (n *junitCounts) count(c junitCase) {
	switch n.Tests++; {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func suiteOf(e *Entry) junitSuite {
	seconds := func(s float64) string { return strconv.FormatFloat(s, 'f', 3, 64) }
	var findings strings.Builder
	report.WriteTestFindings(&findings, e.Findings)
	suite := junitSuite{
		Name: e.Label, Time: seconds(e.Seconds), Timestamp: e.Run.Started.Format("2006-01-02T15:04:05"), Findings: findings.String(),
		Properties: []junitProperty{{"outcome", string(e.Outcome)}, {"node", e.Node}, {"emulated", strconv.FormatBool(e.Emulated)}},
	}
	// Readers split a class at its dots, as they would a Java package.
	class := strings.Replace(strings.ReplaceAll(e.Label, ".", "_"), "/", ".", 1)
	for _, p := range e.Parts() {
		c, message := junitCase{Class: class, Name: p.Name, Time: seconds(p.Seconds)}, &junitMessage{Message: p.Detail, Text: p.Evidence}
		switch {
		case e.Outcome == runs.NotRun:
			c.Error = message
		case p.Verdict == result.Pass:
			c.Output = p.Detail
		case p.Verdict != result.Fail:
			c.Skipped = message
		case e.Outcome == runs.KnownFailure || e.Outcome == runs.UnexpectedPass:
			c.Skipped, message.Message = message, "known failure: "+p.Detail
		default:
			c.Failure, message.Type = message, p.Kind
		}
		suite.Cases = append(suite.Cases, c)
	}
	if e.Outcome == runs.UnexpectedPass {
		suite.Cases = append(suite.Cases, junitCase{Class: class, Name: "known failure", Time: "0", Failure: &junitMessage{Message: e.Headline(), Type: string(e.Outcome)}})
	}
	return suite
}
