// Has Go's runtime write a CPU, a heap and a mutex profile into the working directory.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"
)

var kept [][]byte

func spin() {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	for end := usage.Utime.Nano() + 1e8; usage.Utime.Nano() < end; {
		for i := 0; i < 1e6; i++ {
		}
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}

func contend() {
	var lock sync.Mutex
	var done sync.WaitGroup
	for i := 0; i < 4; i++ {
		done.Add(1)
		go func() {
			lock.Lock()
			time.Sleep(10 * time.Millisecond)
			lock.Unlock()
			done.Done()
		}()
	}
	done.Wait()
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetMutexProfileFraction(1)
	pprof.StartCPUProfile(create("cpu"))
	pprof.Do(context.Background(), pprof.Labels("stage", "spin"), func(context.Context) { spin() })
	pprof.StopCPUProfile()
	for i := 0; i < 16; i++ {
		kept = append(kept, make([]byte, 1<<16))
	}
	contend()
	runtime.GC()
	for _, name := range []string{"heap", "mutex"} {
		pprof.Lookup(name).WriteTo(create(name), 0)
	}
}
