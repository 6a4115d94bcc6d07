package web

import (
	"net/http"

	"mcpdelta/engine/admin"
)

func (s *site) connectors(r *http.Request) (any, error) {
	return admin.ListConnectors(r.Context(), s.engine.Home, false)
}

func (s *site) setMode(r *http.Request) (any, error) {
	body, err := decode[struct{ Mode string }](r)
	if err != nil {
		return nil, err
	}
	return admin.ConnectorMode(s.engine.Home, r.PathValue("name"), body.Mode)
}
