package bench

import (
	"strings"

	"mcpdelta/engine/value"
)

// observe returns an entity's line with one more observation, if it is that of one of names.
func observe(line, observation string, names ...string) string {
	for _, name := range names {
		if strings.Contains(line, `"name":"`+name+`"`) {
			return strings.Replace(line, `]}`, `,"`+observation+`"]}`, 1)
		}
	}
	return line
}

func worksAt(from, to string) []any {
	return []any{value.Of("from", from, "to", to, "relationType", "works_at")}
}

var acmeStaff = strings.Fields("Ana Dara Gus Jun Mina Pia Sven")

var memoryTasks = []task{{
	name: "recall a fact", oneStep: true,
	prompt: "From your memory: where does Ana live?", reply: "In Lyon, since 2010.", tells: []string{"Lyon"},
	direct: func(c *chat) { c.turn(use("memory__open_nodes", "names", []string{"Ana"})) },
	words:  "memory open nodes",
	peer:   []string{`return peer.memory_open_nodes({ names: ["Ana"] })`},
}, {
	name:   "six changes",
	prompt: `Update your memory: Ana left Acme, and now works_at Globex, a company that you don't know yet. Forget where she lived, and note "Lives in Lisbon". Forget the project Falcon.`,
	reply:  "Done: Ana works at Globex and lives in Lisbon, and Falcon is forgotten.",
	done: func(o *office) {
		o.remember(func(line string) string {
			switch {
			case strings.Contains(line, "Falcon"), line == relation("Ana", "works_at", "Acme"):
				return ""
			case strings.Contains(line, `"name":"Ana"`):
				return entity("Ana", "person", "Backend engineer", "Prefers morning meetings", "Lives in Lisbon")
			}
			return line
		}, entity("Globex", "company"), relation("Ana", "works_at", "Globex"))
	},
	direct: func(c *chat) {
		c.turn(use("memory__open_nodes", "names", []string{"Ana"}))
		c.turn(
			use("memory__create_entities", "entities", []any{value.Of("name", "Globex", "entityType", "company", "observations", []any{})}),
			use("memory__delete_relations", "relations", worksAt("Ana", "Acme")),
			use("memory__create_relations", "relations", worksAt("Ana", "Globex")),
			use("memory__delete_observations", "deletions", []any{value.Of("entityName", "Ana", "observations", []string{"Lives in Lyon since 2010"})}),
			use("memory__add_observations", "observations", []any{value.Of("entityName", "Ana", "contents", []string{"Lives in Lisbon"})}),
			use("memory__delete_entities", "entityNames", []string{"Falcon"}))
	},
	words: "memory open nodes create delete entities relations observations",
	// Only a look shows in which words the graph says where she lived.
	peer: []string{`return peer.memory_open_nodes({ names: ["Ana"] })`,
		`peer.memory_create_entities({ entities: [{ name: "Globex", entityType: "company", observations: [] }] });
peer.memory_delete_relations({ relations: [{ from: "Ana", to: "Acme", relationType: "works_at" }] });
peer.memory_create_relations({ relations: [{ from: "Ana", to: "Globex", relationType: "works_at" }] });
peer.memory_delete_observations({ deletions: [{ entityName: "Ana", observations: ["Lives in Lyon since 2010"] }] });
peer.memory_add_observations({ observations: [{ entityName: "Ana", contents: ["Lives in Lisbon"] }] });
peer.memory_delete_entities({ entityNames: ["Falcon"] })`},
}, {
	name:   "note on 7 people",
	prompt: `In your memory, add the observation "Invited to the offsite" to everyone who works_at Acme.`, reply: "Done: 7 people have it.",
	done: func(o *office) {
		o.remember(func(line string) string { return observe(line, "Invited to the offsite", acmeStaff...) })
	},
	direct: func(c *chat) {
		var notes []any
		for _, name := range column(object(c.one(use("memory__open_nodes", "names", []string{"Acme"}))).Get("relations"), "from") {
			notes = append(notes, value.Of("entityName", name, "contents", []string{"Invited to the offsite"}))
		}
		c.turn(use("memory__add_observations", "observations", notes))
	},
	words: "memory read graph add observations",
	peer: []string{`const staff = peer.memory_read_graph({}).relations.filter(r => r.to === "Acme" && r.relationType === "works_at");
peer.memory_add_observations({ observations: staff.map(r => ({ entityName: r.from, contents: ["Invited to the offsite"] })) });
return staff.length`},
}}
