package codex

import (
	"fmt"
	"path/filepath"
)

func compactAt(tokens int64) string {
	return fmt.Sprintf("Put `model_auto_compact_token_limit = %d` at the top of `%s`.",
		tokens, filepath.Join(configDir(), "config.toml"))
}
