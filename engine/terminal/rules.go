package terminal

import (
	"context"
	"errors"
	"strings"

	"mcpdelta/engine/project"
)

var errNoRules = errors.New("there is no .delta/rules.json in this folder or above it")

// ShowRules shows the rules of the project in the working folder, and whether they are trusted.
func (r *Runner) ShowRules() error {
	files := project.RuleFiles(r.Engine.Home, r.Engine.Pool.Folders())
	if len(files) == 0 {
		return errNoRules
	}
	var text []string
	for _, file := range files {
		text = append(text, file.String())
		if !file.IsTrusted && file.Problem == "" {
			text = append(text, "To use them: mcpdelta rules trust")
		}
	}
	return r.Show(files, strings.Join(text, "\n"))
}

// TrustRules shows those rules, and trusts exactly that content if the person agrees.
func (r *Runner) TrustRules(ctx context.Context, yes bool) error {
	files := project.RuleFiles(r.Engine.Home, r.Engine.Pool.Folders())
	if len(files) == 0 {
		return errNoRules
	}
	for _, file := range files {
		if !file.IsTrusted && file.Problem == "" {
			if err := r.propose(ctx, file, file.String(), "Trust these rules?", yes); err != nil {
				return err
			}
		}
		if err := file.Trust(); err != nil {
			return err
		}
		r.Print("Trusted " + file.Path + ", until it changes.")
	}
	return nil
}
