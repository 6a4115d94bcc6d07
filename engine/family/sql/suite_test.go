package sql

import (
	"testing"

	"mcpdelta/engine/family/familytest"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func TestTheSuite(t *testing.T) {
	run := func(sql string) familytest.Call { return familytest.Do("execute_sql", "sql", sql) }
	tasks := map[string][]familytest.Call{"an update": {run("update people set city = 'Paris' where city = 'Lyon'")}}
	if testkit.RunsHeavy() {
		tasks["a mix"] = []familytest.Call{
			run("update people set city = 'Paris' where id = 1"), run("insert into people (name) values ('Di')"), run("delete from people where id = 2"),
		}
	}
	familytest.Run(t, func(t testing.TB) *familytest.Service {
		r, blurred := newRig(t, people), false
		return &familytest.Service{
			Families: []resource.Family{Family{}}, Binding: resource.Binding{Catalog: r.sources()["db"].Catalog},
			Call: func(_ string, args *value.Object) (any, error) {
				rows, err := r.db.Try(args.Str("sql"))
				if blurred {
					rows = rows[:min(len(rows), 20)]
				}
				return rows, err
			},
			Holds: func() string { return r.db.Run("select * from people; select * from pets") }, Tasks: tasks,
			Colleague: func(string) { r.db.Run("update people set city = " + sqlite.Text(familytest.Mark) + " where id = 1") },
			Blur: func(string) bool {
				blurred = true
				return true
			},
		}
	})
}
