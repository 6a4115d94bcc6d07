package apply

import (
	"slices"

	"mcpdelta/engine/plan"
	"mcpdelta/engine/resource"
	"mcpdelta/engine/value"
)

// Packed returns the records with their states as they are stored. What only moved is kept without its bulk.
func (d Done) Packed(sources resource.Sources) []Record {
	carried, records := d.Carried(sources), slices.Clone(d.Records)
	for i, r := range records {
		keeper, ok := sources.Type(r.Ref).(resource.Keeper)
		if !ok {
			continue
		}
		same := value.Equal(r.Made, r.After)
		r.Before, r.Made = keeper.Pack(r.Before, !carried[r.Before]), keeper.Pack(r.Made, !carried[r.Made])
		if same {
			r.After = r.Made
		} else {
			r.After = keeper.Pack(r.After, true)
		}
		records[i] = r
	}
	return records
}

// Carried returns the states that moving back alone takes care of. See plan.Carried.
func (d Done) Carried(sources resource.Sources) map[*value.Object]bool {
	past := make([]plan.Past, len(d.Records))
	for i, record := range d.Records {
		past[i] = record.Past()
	}
	return plan.Carried(past, d.Moves, sources)
}

// Unpacked returns a stored record with its states as their type reads them.
func (r Record) Unpacked(sources resource.Sources) Record {
	if keeper, ok := sources.Type(r.Ref).(resource.Keeper); ok {
		r.Before, r.After, r.Made = keeper.Unpack(r.Before), keeper.Unpack(r.After), keeper.Unpack(r.Made)
	}
	return r
}
