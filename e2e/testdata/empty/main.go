// Command empty is the floor of any Go program's time.
package main

func main() {}
