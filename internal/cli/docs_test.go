package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"agent-guard/internal/config"
	"agent-guard/internal/drill"
	"agent-guard/internal/guard"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/")

func markdown(rows [][]string) string {
	var table strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&table, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			table.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return table.String()
}

func TestReferenceTables(t *testing.T) {
	rules := [][]string{{"Rule", "Trips when", "Attended", "Unattended", "Scope"}}
	for _, r := range guard.Rules {
		rules = append(rules, []string{"`" + r.Name + "`", r.Trips, strings.Replace(string(r.Attended), "allow", "-", 1), string(r.Unattended), string(r.LiftGroup)})
	}
	settings := [][]string{{"Name", "Default", "Meaning", "Takes", "A repository may"}}
	for _, s := range config.Settings {
		takes := s.Accepts()
		if s.ZeroIsOff() {
			takes += "; 0 is off"
		}
		settings = append(settings, []string{"`" + s.Name + "`", s.Default, s.Meaning, takes, s.RepositoryMay()})
	}
	cases := [][]string{{"Case", "Script", "Guarded"}}
	for _, c := range drill.Cases() {
		cases = append(cases, []string{"`" + c.Name + "`", c.Story, c.Promise})
	}
	for _, table := range []struct {
		page, name string
		rows       [][]string
	}{
		{"rules", "rules", rules}, {"settings", "settings", settings}, {"drill", "cases", cases},
		{"harnesses", "harnesses", harnessTable()}, {"harnesses", "idle", idleRulesTable()},
	} {
		path := "../../docs/" + table.page + ".md"
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		place := regexp.MustCompile(`(?s)<!-- ` + table.name + ` -->.*<!-- /` + table.name + ` -->`)
		want := fmt.Sprintf("<!-- %s -->\n%s<!-- /%[1]s -->", table.name, markdown(table.rows))
		if *update {
			err = os.WriteFile(path, place.ReplaceAllLiteral(page, []byte(want)), 0o644)
		} else if string(place.Find(page)) != want {
			t.Errorf("the table in %s is out of date; run `make docs`", path)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
