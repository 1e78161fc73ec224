// The NCCL calls that these programs make, as its manual declares them. The toolkit has no nccl.h.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

struct ncclUniqueId {
  char internal[128];
};
using ncclComm_t = struct ncclComm*;
enum ncclDataType_t { ncclInt8 = 0, ncclInt32 = 2, ncclFloat16 = 6, ncclFloat32 = 7, ncclBfloat16 = 9 };
enum ncclRedOp_t : int { ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg };

extern "C" {
int ncclGetUniqueId(ncclUniqueId*);
int ncclCommInitRank(ncclComm_t*, int, ncclUniqueId, int);
int ncclCommInitAll(ncclComm_t*, int, const int*);
int ncclCommSplit(ncclComm_t, int, int, ncclComm_t*, void*);
int ncclCommDestroy(ncclComm_t);
int ncclCommCount(ncclComm_t, int*);
int ncclCommUserRank(ncclComm_t, int*);
int ncclGroupStart();
int ncclGroupEnd();
int ncclAllReduce(const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, cudaStream_t);
int ncclReduceScatter(const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, cudaStream_t);
int ncclReduce(const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, int, ncclComm_t, cudaStream_t);
int ncclAllGather(const void*, void*, size_t, ncclDataType_t, ncclComm_t, cudaStream_t);
int ncclBroadcast(const void*, void*, size_t, ncclDataType_t, int, ncclComm_t, cudaStream_t);
int ncclAlltoAll(const void*, void*, size_t, ncclDataType_t, ncclComm_t, cudaStream_t);
int ncclSend(const void*, size_t, ncclDataType_t, int, ncclComm_t, cudaStream_t);
int ncclRecv(void*, size_t, ncclDataType_t, int, ncclComm_t, cudaStream_t);
int ncclRedOpCreatePreMulSum(ncclRedOp_t*, void*, ncclDataType_t, int, ncclComm_t);
}

// For a call of CUDA's or of NCCL's that must succeed.
#define MUST(call) \
  if (const int status = (call)) std::printf("FAIL line %d: status %d\n", __LINE__, status), std::exit(1)
