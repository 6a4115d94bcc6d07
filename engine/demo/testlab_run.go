package demo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"mcpdelta/engine/value"
)

// runTools are the test platform's tools for executions and library steps.
func runTools() []tool {
	testcase := testcaseTier.addressing()
	create := append(slices.Clone(testcase),
		labField{"country", labString, "One of the testcase's countries; its first when left out.", ""},
		labField{"environment", labEnum("DEV QA UAT PROD"), "Where the application is reached.", "QA"})
	id := labField{name: "executionId", schema: labInteger, about: "Identifier of the execution."}
	return []tool{
		{"testlab_testcase_execution_create", "Runs a testcase now on a robot, and returns the execution with its verdict: OK, or FA with the reason. " +
			"The robot acts on the real application, so an execution cannot be taken back.", labSchema(create...), true, execute},
		{"testlab_testcase_execution_get", "Returns one execution with its verdict.", labSchema(id), false, getExecution},
		{"testlab_testcase_execution_list", "Lists the past executions of a testcase, oldest first.", labSchema(testcase...), false, listExecutions},
		{"testlab_step_library_list", "Lists the steps that other testcases may use, with the reference to put in a step's use field.", labSchema(), false, listLibrary},
	}
}

var executionTier = &tier{noun: "execution", list: "executions", keys: []labKey{{arg: "executionId", stored: "executionId"}}}

func getExecution(state, args *value.Object) (any, error) {
	_, execution, err := executionTier.find(state, args)
	return execution, err
}

func listExecutions(state, args *value.Object) (any, error) {
	found := []any{}
	for _, execution := range executionTier.matching(state, testcaseTier.keys, args) {
		found = append(found, execution)
	}
	return value.Of("count", len(found), "executions", found), nil
}

// execute has no application to drive. Its verdict says whether the test case could be played.
func execute(state, args *value.Object) (any, error) {
	_, testcase, err := testcaseTier.find(state, args)
	if err != nil {
		return nil, err
	}
	if testcase.Get("isActive") == false {
		return nil, errors.New("the testcase is not active")
	}
	past := state.List("executions")
	execution := value.Of("executionId", len(past)+1, "testFolderId", args.Get("testFolder"), "testcaseId", args.Get("testcase"),
		"country", "", "environment", "QA", "verdict", "OK")
	if countries := testcase.List("countries"); len(countries) > 0 {
		execution.Set("country", countries[0])
	}
	for _, name := range []string{"country", "environment"} {
		if args.Str(name) != "" {
			execution.Set(name, args.Get(name))
		}
	}
	if reason := unplayable(testcase); reason != "" {
		execution.Set("verdict", "FA")
		execution.Set("reason", reason)
	}
	state.Set("executions", append(past, execution))
	return value.Of("status", "created", "execution", execution), nil
}

var propertyUse = regexp.MustCompile(`%property\.([^%]+)%`)

func unplayable(testcase *value.Object) string {
	if len(testcase.List("steps")) == 0 {
		return "the testcase has no step"
	}
	for _, use := range propertyUse.FindAllStringSubmatch(value.Text(testcase.Get("steps")), -1) {
		if len(propertyTier.matching(testcase, propertyTier.keys, value.Of("property", use[1]))) == 0 {
			return "the property " + use[1] + " is not defined"
		}
	}
	return ""
}

func librarySteps(state *value.Object) []any {
	steps := []any{}
	for _, testcase := range testcaseTier.matching(state, nil, nil) {
		for _, step := range stepTier.matching(testcase, nil, nil) {
			if step.Get("isLibraryStep") == true {
				use := fmt.Sprintf("%s/%s#%d", testcase.Str("testFolderId"), testcase.Str("testcaseId"), whole(step, "stepId"))
				steps = append(steps, value.Of("use", use, "description", step.Get("description")))
			}
		}
	}
	return steps
}

func listLibrary(state, _ *value.Object) (any, error) {
	steps := librarySteps(state)
	return value.Of("count", len(steps), "librarySteps", steps), nil
}

// checkUse refuses fields whose "use" names no library step.
func checkUse(state, fields *value.Object) error {
	use := fields.Str("use")
	if use == "" || slices.ContainsFunc(librarySteps(state), func(step any) bool { return step.(*value.Object).Str("use") == use }) {
		return nil
	}
	return fmt.Errorf("%s is not a library step: see testlab_step_library_list", use)
}
