package cli

import (
	"os"
	"runtime/pprof"

	"github.com/urfave/cli/v2"
)

func profileFlag() cli.Flag {
	return &cli.StringFlag{Name: "cpuprofile", Usage: "write a CPU profile to `FILE`", Hidden: true}
}

// profiled makes an action obey --cpuprofile.
func profiled(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		if !c.IsSet("cpuprofile") {
			return action(c)
		}
		file, err := os.Create(c.String("cpuprofile"))
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		return action(c)
	}
}
