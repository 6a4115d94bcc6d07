package gate

import "testing"

func TestARunIsWithinItsGrantOnlyInEveryRespect(t *testing.T) {
	grant := Reach{
		Code: map[string]string{"tidy": "1"}, Services: map[string]string{"t": "a"},
		Tools: map[string]bool{"t.update": false, "t.delete": true, "t.refund": true}, Changes: 3,
	}
	within := Reach{Code: grant.Code, Services: grant.Services, Tools: map[string]bool{"t.update": false, "t.delete": true}, Changes: 2}
	for want, more := range map[string]Reach{
		"": {Changes: 1},
		"it makes 4 changes, and at most 3 were approved":               {Changes: 2},
		"the code of tidy is not the one that was approved":             {Code: map[string]string{"tidy": "2"}},
		"the code of other is not the one that was approved":            {Code: map[string]string{"other": "1"}},
		"t now points at another service":                               {Services: map[string]string{"t": "b"}},
		"it calls t.create, which was not approved":                     {Tools: map[string]bool{"t.create": false}},
		"its call of t.update is final, and the approved ones were not": {Tools: map[string]bool{"t.update": true}},
		"it pays with t.refund":                                         {Tools: map[string]bool{"t.refund": true}, Pays: []string{"t.refund"}},
	} {
		if got := within.With(more).Beyond(grant); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
