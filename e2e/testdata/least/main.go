// Command least does the least that a hook with a state can: it decodes its input, and changes one stored value.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var payload json.RawMessage
	if err := json.NewDecoder(os.Stdin).Decode(&payload); err != nil {
		return err
	}
	path := filepath.Join(os.Getenv("HOME"), "least.db")
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, NoGrowSync: true, NoStatistics: true})
	if err != nil {
		return err
	}
	return db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte("state"))
		if err != nil {
			return err
		}
		return bucket.Put([]byte("last"), payload)
	})
}
