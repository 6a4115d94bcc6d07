package demo

import (
	"strings"
	"testing"
)

func TestTestlabTools(t *testing.T) {
	s, err := New("testlab", Options{Size: 50})
	if err != nil {
		t.Fatal(err)
	}
	const (
		demo = `"testFolder":"Folder","testcase":"DEMO-001"`
		step = demo + `,"stepId":2`
	)
	for _, call := range []struct{ tool, args, want string }{
		{"testcase_list", `"testFolder":"Shop"`, `{"count":50,"testcases":[{"testFolderId":"Shop","testcaseId":"SHOP-001"`},
		{"testcase_list", `"testFolder":"Nowhere"`, `error: folder not found`},
		{"testcase_get", demo + `,"withSteps":true`, `"controls":[{"testFolderId":"Folder","testcaseId":"DEMO-001","stepId":2,"actionId":1,"controlId":1,"sort":10`},
		{"testcase_create", demo + `,"description":"x","application":"y"`, `error: testcase already exists`},
		{"testcase_step_create", demo + `,"description":"x","use":"Folder/LIB-001#9"`, `error: Folder/LIB-001#9 is not a library step`},
		{"testcase_step_action_create", step + `,"action":"wait","value1":"%property.delay%"`, `"actionId":2,"sort":20,"action":"wait"`},
		{"testcase_step_action_move", step + `,"actionId":2,"position":1`, `"actionId":2,"sort":10`},
		{"testcase_step_action_move", step + `,"actionId":2,"position":3`, `error: position 3`},
		{"testcase_step_action_update", step + `,"actionId":1,"updates":{"sort":5,"value1":"id=go"}`, `"sort":5,"action":"click","value1":"id=go"`},
		{"testcase_step_action_list", step, `{"count":2,"actions":[{"testFolderId":"Folder","testcaseId":"DEMO-001","stepId":2,"actionId":1,`},
		{"testcase_step_reorder", demo + `,"stepIds":[2,2]`, `error: stepIds must name each of the 2 steps once`},
		{"testcase_step_reorder", demo + `,"stepIds":[2,1]`, `"order":[2,1]`},
		{"testcase_step_get", step, `"stepId":2,"sort":10`},
		{"testcase_execution_create", demo, `"verdict":"FA","reason":"the property delay is not defined"`},
		{"testcase_step_action_delete", step + `,"actionId":2`, `deleted`},
		{"testcase_execution_create", demo, `"country":"BE","environment":"QA","verdict":"OK"`},
		{"testcase_execution_list", demo, `{"count":2`},
		{"testcase_execution_get", `"executionId":1`, `"verdict":"FA"`},
		{"step_library_list", ``, `{"use":"Folder/LIB-001#2","description":"Login as Alice"}`},
		{"test_folder_delete", `"test":"Folder"`, `error: the folder still holds 2 test case(s)`},
		{"testcase_delete", demo, `deleted`},
		{"testcase_step_get", step, `error: testcase not found`},
	} {
		if got := ask(s, "testlab_"+call.tool, "{"+call.args+"}"); !strings.Contains(got, call.want) {
			t.Errorf("%s {%s} = %.300s, want %s", call.tool, call.args, got, call.want)
		}
	}
}
