package catalog_test

import (
	"testing"

	"mcpdelta/engine/testkit"
)

func TestBareVerbsAreNamedAfterTheirLists(t *testing.T) {
	list := func(required, props string) string {
		return `{"type":"array";"items":{"type":"object";"required":[` + required + `];"properties":{` + props + `}}}`
	}
	const text, texts = `{"type":"string"}`, `{"type":"array";"items":{"type":"string"}}`
	links := list(`"from";"to"`, `"from":`+text+`;"to":`+text)
	c := testkit.Catalog(t, "brain_read_all()", "brain_search(query)", "brain_list_stores()",
		"brain_store(entities: "+list(`"name"`, `"name":`+text+`;"observations":`+texts)+")", "brain_forget(entityNames: string[])",
		"brain_link(relations: "+links+")", "brain_unlink(relations: "+links+")",
		"brain_add_facts(observations: "+list(`"entityName";"contents"`, `"entityName":`+text+`;"contents":`+texts)+")",
		"brain_remove_facts(deletions: "+list(`"entityName";"observations"`, `"entityName":`+text+`;"observations":`+texts)+")")
	entity, relation := c.Collection("entity"), c.Collection("relation")
	if entity == nil || relation == nil || entity.Delete == nil || relation.Delete == nil || entity.LinesIn("observations").Delete == nil {
		t.Fatal(c.Inspect(nil))
	}
}

func TestAGenericRequestGetsNoRule(t *testing.T) {
	c := testkit.Catalog(t, "api_get(path)", "api_post(path, body)", "api_put(path, body)", "api_delete(path)")
	if rules := c.DeriveRules("api_put"); rules != nil {
		t.Errorf("a PUT is taken to be put back by what a GET gives: %+v", rules[0])
	}
}

func TestRememberCreatesAMemory(t *testing.T) {
	c := testkit.Catalog(t, "remember(content)", "forget(id)", "list_memories()", "get_memory(id)")
	if memory := c.Collection("memory"); memory == nil || memory.Create == nil || memory.Delete == nil {
		t.Fatal(c.Inspect(nil))
	}
}

func TestALinkIsReadFromTheObjectThatItStartsAt(t *testing.T) {
	c := testkit.Catalog(t, "get_task(id)", "add_relation(source, target, type)", "remove_relation(source, target, type)")
	if rules := c.DeriveRules("add_relation"); len(rules) != 1 || rules[0].Read.Args.Str("id") != "$source" {
		t.Errorf("its rules are %+v", rules)
	}
}
