package runs

import "testing"

func FuzzShard(f *testing.F) {
	for _, text := range []string{"1/4", "0/4", "5/4", "1", "1/2/3", "-1/-1", "1/99999999999999999999"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var s Shard
		if err := s.Set(text); err == nil && (s.Index < 1 || s.Index > s.Count || s.Count > maxShards) || err != nil && s != (Shard{}) {
			t.Errorf("%q is %v, %v", text, s, err)
		}
	})
}
