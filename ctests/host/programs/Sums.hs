-- Calls MPI through the FFI while Haskell's runtime ticks, collects and is called back.
{-# LANGUAGE CApiFFI #-}
module Main (main) where

import Control.Concurrent (forkIO, rtsSupportsBoundThreads, yield)
import Control.Exception (evaluate)
import Control.Monad (forM_, forever, unless, void, when)
import Foreign hiding (void)
import Foreign.C.Types

type UserOp = Ptr CInt -> Ptr CInt -> Ptr CInt -> Ptr CInt -> IO ()

foreign import capi "mpi.h value MPI_COMM_WORLD" world :: CInt
foreign import capi "mpi.h value MPI_INT" int :: CInt
foreign import ccall "MPI_Init" initialize :: Ptr () -> Ptr () -> IO CInt
foreign import ccall "MPI_Finalize" finalize :: IO CInt
foreign import ccall unsafe "MPI_Comm_rank" commRank :: CInt -> Ptr CInt -> IO CInt
foreign import ccall unsafe "MPI_Comm_size" commSize :: CInt -> Ptr CInt -> IO CInt
foreign import ccall unsafe "MPI_Comm_dup" commDup :: CInt -> Ptr CInt -> IO CInt
foreign import ccall unsafe "MPI_Comm_free" commFree :: Ptr CInt -> IO CInt
foreign import ccall "MPI_Op_create" opCreate :: FunPtr UserOp -> CInt -> Ptr CInt -> IO CInt
foreign import ccall "MPI_Allreduce"
  allreduce :: Ptr CInt -> Ptr CInt -> CInt -> CInt -> CInt -> CInt -> IO CInt
foreign import ccall "wrapper" wrapOp :: UserOp -> IO (FunPtr UserOp)

result :: (Ptr CInt -> IO CInt) -> IO CInt
result call = alloca $ \out -> call out >> peek out

add :: UserOp
add input inout count _ = do
  n <- fromIntegral <$> peek count
  sums <- zipWith (+) <$> peekArray n input <*> peekArray n inout
  pokeArray inout sums

main :: IO ()
main = do
  void (initialize nullPtr nullPtr)
  void . forkIO . forever $ forM_ [1 ..] $ \n -> evaluate (length (show (n :: Integer))) >> yield
  rank <- result (commRank world)
  size <- result (commSize world)
  op <- wrapOp add >>= \function -> result (opCreate function 1)
  forM_ [1 .. 300] $ \step -> do
    comm <- result (commDup world)
    sums <- withArrayLen [rank + step .. rank + step + 499] $ \n input -> allocaArray n $ \output ->
      allreduce input output (fromIntegral n) int op comm >> peekArray n output
    unless (sums == [size * i + sum [0 .. size - 1] | i <- [step .. step + 499]]) $ fail "wrong sums"
    void (with comm commFree)
  void finalize
  when (rank == 0) $ putStrLn (show size ++ " ranks, threaded: " ++ show rtsSupportsBoundThreads)
