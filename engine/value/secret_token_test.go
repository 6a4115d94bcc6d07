package value

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// filler returns n characters of an alphabet, so that no test file holds what looks like a real token.
func filler(alphabet string, n int) string { return strings.Repeat(alphabet, n)[:n] }

func TestWellKnownTokensAreSealedWhereverTheyStand(t *testing.T) {
	mixed := func(n int) string { return filler("aB3dE5gH7", n) }
	known := []string{
		"ghp_" + mixed(36), "ghp_" + filler("x", 36), "ghs_" + mixed(36), "github_pat_" + mixed(22) + "_" + mixed(59), "github_pat_" + mixed(30),
		"glpat-" + mixed(20), "glpat-" + mixed(26), "AKIA" + filler("QW3", 16), "AIza" + mixed(35), "npm_" + mixed(36), "hf_" + mixed(34),
		"sk-" + mixed(48), "sk-proj-" + mixed(40), "sk-ant-api03-" + mixed(93) + "AA", "sk_live_" + mixed(24), "ntn_" + filler("12", 11) + mixed(35),
		"xoxb-" + filler("12", 11) + "-" + mixed(24), "xoxp-" + filler("12", 11) + "-" + mixed(12), "SG." + mixed(22) + "." + mixed(43),
		"eyJ" + mixed(30) + ".eyJ" + mixed(9000) + "." + mixed(43), "ATATT3" + mixed(186), "lin_api_" + mixed(40),
		"whsec_" + mixed(32), "gsk_" + mixed(52), "GOCSPX-" + mixed(28), "ya29." + mixed(80), filler("12", 10) + ":AA" + mixed(33),
		"AccountKey=" + mixed(86) + "==", "webhooks/" + filler("12", 18) + "/" + mixed(68),
		"hooks.slack.com/services/T" + mixed(10) + "/B" + mixed(10) + "/" + mixed(24), mixed(14) + ".atlasv1." + mixed(64),
	}
	for _, token := range known {
		for _, around := range []string{"%s", "Use %s, then go.", "(%s)", "it is %s.", `"a\n%s\n"`, "x=%s&y=1", "é%sé", "note:%s"} {
			text := fmt.Sprintf(around, token)
			var kept []any
			sealer := Sealer{Keep: func(secret any) string { kept = append(kept, secret); return "0" }}
			sealed := sealer.SealText(text)
			if len(kept) != 1 || !strings.Contains(Text(kept[0]), token) {
				t.Errorf("%.60q is sealed as %.80q", text, sealed)
			} else if back := Unsealer(func(string) any { return kept[0] }).UnsealText(sealed); back != text {
				t.Errorf("%.60q comes back as %.60q", text, back)
			}
		}
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func TestIdsAndCodeAreNotTakenForTokens(t *testing.T) {
	for _, text := range []string{
		`jiraId: "5b10ac8d82e05b22cc7d4ef5"`, "discord_id=123456789012345678", "key=3f2a9c1e-77b0-4c1d-9e55-0a1b2c3d4e5f",
		"sourcegraph/commit/" + filler("0a1b2c", 40), "task-" + filler("0a1b2c", 32), "api-" + filler("0a1b2c", 32),
		"s.getElementsByTagNameInDoc", "npm_config_registry_mirror_address", "sk-learn-is-a-library-for-models", "AKIAIOSFODNN7EXAMPLE",
		"https://example.org/keys/monkey-business/2027/01/a-long-address", noise(1 << 18),
	} {
		if masked := NewSecrets().MaskText(text); masked != text {
			t.Errorf("%.80q is shown as %.80q", text, masked)
		}
	}
}

func TestEveryTokenRuleCompiles(t *testing.T) {
	count := 0
	for _, keywords := range tokenRules().keywords {
		for _, keyword := range keywords {
			keyword.rule.match("") // it panics on a pattern that Go cannot read
			count++
		}
	}
	if count < 200 {
		t.Errorf("only %d keywords were read", count)
	}
}

func BenchmarkSealText(b *testing.B) {
	for name, text := range map[string]string{
		"prose":  strings.Repeat("The checkout page is slow: see https://example.org/tasks/keys/17 for more.\n", 14000),
		"base64": noise(3 << 18),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				NewSecrets().MaskText(text)
			}
		})
	}
}
