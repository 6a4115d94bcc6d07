package value

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSecretName(t *testing.T) {
	const (
		secret = `password PASSWORD PGPASSWORD db_pass newPassword password2 password_confirmation passphrase secret clientSecret
			token accessToken GITHUB_TOKEN refresh_token authtoken developer_token apiKey APIKey X-API-Key api_keys private_key
			AWS_SECRET_ACCESS_KEY secretValue Authorization Set-Cookie credentials pin GITHUB_PAT otp SENTRY_DSN connectionString`
		ordinary = `key keys id author authors authorized nextPageToken page_token NextToken continuationToken syncToken max_tokens tokens
			tokenCount token_type tokenId secretName secret_id passwordHint projectKey primary_key publicKey sortKey keyword path
			spin pinned pass bypass compass code countryCode value text PWD secretary été 123`
	)
	for want, names := range map[bool]string{true: secret, false: ordinary} {
		for name := range strings.FieldsSeq(names) {
			if SecretName(name) != want {
				t.Errorf("SecretName(%q) = %t", name, !want)
			}
		}
	}
}

func TestMask(t *testing.T) {
	for _, c := range [][2]string{
		{`{"note":"it is hunter2-x9","password":"hunter2-x9"}`, `{"note":"it is #","password":"#"}`},
		{`{"token":"1","secret":true,"pin":"true","n":1,"note":"1 is true"}`, `{"token":"#","secret":true,"pin":"#","n":1,"note":"1 is true"}`},
		{`{"password":"","token":null}`, `{"password":"","token":null}`},
		{`{"password":"admin","note":"admin, administrator"}`, `{"password":"#","note":"#, administrator"}`},
		{`{"password":"password"}`, `{"password":"#"}`},
		{`{"pin":4711,"copy":4711,"other":47110}`, `{"pin":"#","copy":"#","other":47110}`},
		{`{"credentials":{"user":"anna","key":"k-12345678"},"by":"anna k-12345678"}`, `{"credentials":{"user":"#","key":"#"},"by":"anna #"}`},
		{`[{"name":"DB_PASSWORD","value":"x"},{"name":"HOST","value":"x"}]`, `[{"name":"DB_PASSWORD","value":"#"},{"name":"HOST","value":"x"}]`},
		{`{"apiKeys":["abcd-1234","efgh-5678"],"m":{"abcd-1234":1,"efgh-5678":2}}`, `{"apiKeys":["#","#"],"m":{"#":1,"# 2":2}}`},
		{`{"secrets":["aaaa-1111-bb","1111-bb-cccc"],"n":"aaaa-1111-bb-cccc"}`, `{"secrets":["#","#"],"n":"#"}`},
		{`{"Authorization":"Bearer abc.def.ghi","e":"abc.def.ghi expired"}`, `{"Authorization":"#","e":"# expired"}`},
	} {
		v := MustParse(c[0])
		if got := strings.ReplaceAll(string(Marshal(NewSecrets().Mask(v))), Hidden, "#"); got != c[1] {
			t.Errorf("got  %s\nwant %s", got, c[1])
		}
		if string(Marshal(v)) != c[0] {
			t.Errorf("Mask changed its input %s", c[0])
		}
	}
}

func TestMaskTextByItself(t *testing.T) {
	for text, want := range map[string]string{
		`t.password = "a\"b"; t.title = "x"`:        `t.password = "#"; t.title = "x"`,
		`{ apiKey: 'k', "token":"t" }`:              `{ apiKey: '#', "token":"#" }`,
		`t["password"] === ` + "`p`":                `t["password"] === ` + "`#`",
		`"{\"password\":\"p\"}"`:                    `"{\"password\":\"#\"}"`,
		`Authorization: Bearer abc.def, next`:       `Authorization: Bearer #, next`,
		`GET /x?a=1&access_token=abc&b=2`:           `GET /x?a=1&access_token=#&b=2`,
		"HOST=h\nDB_PASSWORD=p\n--token=t":          "HOST=h\nDB_PASSWORD=#\n--token=#",
		`postgres://me:p@ss@db:5432/x`:              `postgres://me:#@db:5432/x`,
		"-----BEGIN PRIVATE KEY-----\nk\n-----END ": "-----BEGIN PRIVATE KEY-----#-----END ",

		`t.password = args.password; u.token=args.t`: "",
		`// Inputs: { password: string }`:            "",
		`{ Authorization: "Bearer " + args.token }`:  "",
		"{ token: `${a}` }; TOKEN=$TOKEN":            "",
		`log("password: " + p + "!")`:                "",
		`"PIN="+p+"!"`:                               "",
		`ok ? t.token : "none"`:                      "",
		`https://host:8080/a@b?pageToken=abc`:        "",
		`{ key: "K-1", author: "ana" }`:              "",
	} {
		if want == "" {
			want = text
		}
		if got := strings.ReplaceAll((*Secrets)(nil).MaskText(text), Hidden, "#"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAValueIsFollowedThroughItsEscapes(t *testing.T) {
	s := NewSecrets()
	s.CollectText(`login({ password: 'p"a/s\'s <é>!' })`)
	for _, form := range []string{
		`p"a/s's <é>!`, `p\"a/s's <é>!`, `p\\\"a/s's <é>!`, `p\"a\/s's <é>!`, `p\"a/s's <\u00e9>!`, `p\"a/s's \u003cé\u003e!`,
		`p%22a%2Fs%27s+%3C%C3%A9%3E%21`, `p%22a%2Fs's%20%3C%C3%A9%3E!`, `cCJhL3MncyA8w6k+IQ`,
	} {
		if got := s.MaskText("x" + form + "x"); got != "x"+Hidden+"x" {
			t.Errorf("%s gives %s", form, got)
		}
	}
}

func TestUnsealGivesBackWhatWasSealed(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"‹hidden", "›", "!", ":", "0", "1", "4711", "hunter2-x9", "x9-and-more", "password", "value", "name", "=", `"`, `\`, " ", "://", "@", "?", "\n",
	}), 0, 7), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		v := Of("pin", Number("4711"), "token", "hunter2-x9")
		for i := range 4 {
			v.Set(text.Draw(t, "key"), []any{text.Draw(t, "text"), Int(4710 + i), Of(text.Draw(t, "key"), text.Draw(t, "text"))})
		}
		kept := map[string]any{}
		sealer := &Sealer{Secrets: NewSecrets(), Keep: func(secret any) string {
			ref := fmt.Sprint(len(kept))
			kept[ref] = secret
			return ref
		}}
		sealed, err := sealer.SealJSON(Marshal(v))
		if err != nil || strings.Contains(string(sealed), "hunter2") {
			t.Fatalf("sealed as %s, %v", sealed, err)
		}
		back, err := Unsealer(func(ref string) any { return kept[ref] }).UnsealJSON(sealed)
		if err != nil || string(back) != v.String() {
			t.Fatalf("%s\nsealed %s\nback   %s", v, sealed, back)
		}
	})
}

func TestHoldsMask(t *testing.T) {
	for text, want := range map[string]bool{`["a ‹hidden› b"]`: true, `{"‹hidden:0f›":1}`: true, `{"a":"hidden ‹hidden agenda›"}`: false} {
		if HoldsMask(MustParse(text)) != want {
			t.Errorf("HoldsMask(%s) = %t", text, !want)
		}
	}
}

func FuzzSealText(f *testing.F) {
	f.Add(`password: "a\`, "://:@")
	f.Add("-----BEGIN PRIVATE KEY-----‹hidden-----END ?token=‹hid", "den!›\xff")
	f.Fuzz(func(t *testing.T, text, secret string) {
		var kept []any
		sealer := &Sealer{Secrets: NewSecrets(), Keep: func(secret any) string {
			kept = append(kept, secret)
			return fmt.Sprint(len(kept) - 1)
		}}
		sealer.Secrets.Add(secret)
		sealer.Secrets.CollectText(text)
		sealed := sealer.SealText(text + secret)
		back := Unsealer(func(ref string) any { return kept[int(Number(ref).Float())] }).UnsealText(sealed)
		if back != text+secret {
			t.Fatalf("sealed %q, back %q", sealed, back)
		}
	})
}
