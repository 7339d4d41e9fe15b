package input

import (
	"encoding/json"
	"time"
)

// zone is a time zone that travels as JSON.
type zone struct{ *time.Location }

type zoneJSON struct {
	Name  string
	Fixed bool
	East  int
}

func (z zone) MarshalJSON() ([]byte, error) {
	now := time.Now().In(z.Location)
	from, to := now.ZoneBounds()
	_, east := now.Zone()
	return json.Marshal(zoneJSON{z.String(), from.IsZero() && to.IsZero(), east})
}

func (z *zone) UnmarshalJSON(data []byte) (err error) {
	var j zoneJSON
	switch err = json.Unmarshal(data, &j); {
	case err != nil:
	case j.Fixed && j.East == 0:
		z.Location = time.UTC
	case j.Fixed:
		z.Location = time.FixedZone(j.Name, j.East)
	default:
		z.Location, err = time.LoadLocation(j.Name)
	}
	return err
}
