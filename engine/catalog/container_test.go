package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAFolderIsTheScopeOfWhatItHolds(t *testing.T) {
	const cases = "\nlist_testcases(SCOPE!)\nget_testcase(SCOPE! testcase!)\nupdate_testcase(SCOPE! testcase! description)"
	for _, row := range []struct {
		tools, scope, key string
		offered           bool
	}{
		{"", "testFolder", "testFolder", false},
		{"", "test", "test", false},
		{"\ncreate_test_folder(test! description)", "testFolder", "test", true},
		{"\ncreate_test_folder(test!)\ndelete_test_folder(test!)", "test", "test", true},
		{"\ncreate_test_folder(testFolder!)", "testFolder", "testFolder", true},
	} {
		c := inferred(t, "list_test_folders()"+row.tools+strings.ReplaceAll(cases, "SCOPE", row.scope))
		folder := find(slices.Concat(c.Collections, c.Scopes), func(kind *Collection) bool { return kind.Name == "test_folder" })
		if folder == nil {
			t.Fatalf("%+v gives no folder", row)
		}
		got := fmt.Sprint(c.Collection("test_folder") != nil, namesOf(folder.Key), folder.Referrers)
		if want := fmt.Sprint(row.offered, []string{row.key}, []Reference{{Collection: "testcase", Field: row.scope}}); got != want {
			t.Errorf("%+v gives %s, want %s", row, got, want)
		}
		names := strings.ToLower(strings.ReplaceAll(" "+row.key+" "+strings.Join(folder.Key[0].Aliases, " ")+" ", "_", ""))
		for _, name := range []string{" test ", " testfolder ", " testfolderid "} {
			if !strings.Contains(names, name) {
				t.Errorf("%+v: an answer may give its key as%s, but not as%s", row, names, name)
			}
		}
	}
}
