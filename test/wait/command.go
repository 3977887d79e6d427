package wait

import (
	"context"
	"os/exec"
	"testing"
	"time"
)

// commandPatience is longer than patience, since one command may be a whole demo or simulation.
const commandPatience = 3 * time.Minute

// Command returns a command that is killed when the test ends, or once it has taken too long.
// Children that outlive it and keep its output open do not hold up the test either.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), commandPatience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.WaitDelay = patience
	return command
}
