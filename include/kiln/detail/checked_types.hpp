#pragma once

// What layout_check.hpp compares for the headers of kiln.hpp. The list is apart from the definitions, so that a stale
// header is checked too. Naming a type here declares it, so a header that is included by itself lists its own.

#include "kiln/detail/layout_check.hpp"

namespace kiln {

// Compiling and the cache.
KILN_CHECK_LAYOUTS(class Artifact, struct BundleStats, class Cache, struct CacheCounters, struct CacheEntry,
                   struct CacheEvent, struct CacheStats, struct CompileRequest, struct Config, struct Diagnostic,
                   struct EmbeddedFile, struct EngineStats, struct Explanation, struct Header, class JitEngine,
                   class Job, struct LinkOptions, struct LinkRequest, struct MovedFolder, struct Options, class Program,
                   struct Provenance, struct PruneOptions, struct PruneResult, struct Reload, struct RemoteConfig,
                   class RemoteStore, struct Reuse, class Source, struct SourceOptions, struct Symbol,
                   struct ToolkitInfo, struct Trial, struct Tuned, struct Tuning, struct TuningParameter,
                   struct Variant, struct VerifyResult, class WatchedProgram, struct WatchOptions);

KILN_CHECK_LAYOUTS(struct KernelDescription, class WaitCheck);
KILN_CHECK_LAYOUTS(struct KernelResources, struct ServiceStatus, struct ServiceTask, struct WorkCounters);

// Devices, launches and graphs.
KILN_CHECK_LAYOUTS(class ArgumentList, struct BlockNeeds, class Capture, struct CaptureOptions,
                   struct ComputeCapability, class Dependencies, class Device, struct DeviceProperties, struct Dim3,
                   struct DriverInfo, class ErrorFlag, class Event, struct EventOptions, class EventRef, class Graph,
                   class GraphExec, class GraphExecRef, class GraphNode, class GraphRef, class Kernel,
                   struct KernelAttributes, struct KernelPreferences, struct KernelTime, struct LaunchConfig,
                   class Module, struct Occupancy, struct PriorityRange, class ProfileRange, class Stream,
                   struct StreamOptions, class StreamRef, struct Trace, struct TraceEvent, class Tracer,
                   struct TracerOptions);
KILN_CHECK_LAYOUTS(class ConditionalNode, struct GraphExecOptions);

// Memory.
KILN_CHECK_LAYOUTS(struct ArrayOptions, struct Extent, struct IpcMemoryHandle, class Location, struct ManagedInfo,
                   class MemoryPool, struct MemoryPoolOptions, class MemoryPoolRef, struct MemoryPoolUsage,
                   struct Offset, struct PinnedOptions, class Surface, class TensorMap, struct TensorMapOptions,
                   class Texture, struct TextureOptions);
KILN_CHECK_LAYOUTS(struct L2WindowOptions, struct VirtualBufferOptions);

KILN_CHECK_LAYOUTS(class Error, class ArgumentError, class CacheError, class CacheMissError, class CancelledError,
                   class CompileError, class DriverError, class KernelError, class LibraryError, class LinkError,
                   class NameError, class NumericalError, class UnavailableError, class WorkerError);

namespace detail {
KILN_CHECK_LAYOUTS(struct Box, struct ChangedMemory, struct Copy, struct Global, struct HostFunction, struct KernelCall,
                   struct NodeCopy, struct NodeFill, class PoolAllocation, struct TensorMemory, struct TexelFormat,
                   struct TextureSource, class VirtualMemory);
}

}  // namespace kiln
