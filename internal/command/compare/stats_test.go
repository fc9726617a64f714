package compare

import (
	"math"
	"testing"
)

func TestStatisticsMatchPublishedValues(t *testing.T) {
	for name, test := range map[string]struct{ got, want float64 }{
		"0 of 29, high":    {exactInterval(0, 29).High, 1 - math.Pow(0.025, 1.0/29)},
		"0 of 29, low":     {exactInterval(0, 29).Low, 0},
		"1 of 10, low":     {exactInterval(1, 10).Low, 0.002529},
		"1 of 10, high":    {exactInterval(1, 10).High, 0.445016},
		"10 of 100, low":   {exactInterval(10, 100).Low, 0.049005},
		"10 of 100, high":  {exactInterval(10, 100).High, 0.176223},
		"5 of 5, high":     {exactInterval(5, 5).High, 1},
		"no runs":          {exactInterval(0, 0).High - exactInterval(0, 0).Low, 1},
		"tea tasting":      {fisher(3, 4, 1, 4), 34.0 / 70},
		"unequal runs":     {fisher(1, 10, 11, 14), 0.002759},
		"no failures":      {fisher(0, 9, 0, 9), 1},
		"9 wins of 10":     {signTest(9, 1), 22.0 / 1024},
		"one run in ten":   {float64(runsToCatch(0.1)), 29},
		"one in a hundred": {float64(runsToCatch(0.01)), 299},
		"first quartile":   {spreadOf([]float64{4, 1, 3, 2}).Q1, 1.75},
		"median of one":    {spreadOf([]float64{7}).Median, 7},
	} {
		if math.Abs(test.got-test.want) > 1e-6 {
			t.Errorf("%s: got %v, want %v", name, test.got, test.want)
		}
	}
}

func TestAdvisedRunsShowTheFaultFourTimesInFive(t *testing.T) {
	for _, rate := range []float64{0.03, 0.1, 0.4} {
		runs, needed := runsToSeparate(0, rate, alpha), 1
		for fisher(needed, runs, 0, runs) >= alpha {
			needed++
		}
		if power := 1 - atMost(needed-1, runs, rate); power < 0.8 || power > 0.95 {
			t.Errorf("%d runs show a fault of %v with a chance of %v", runs, rate, power)
		}
	}
}
