name: wmask
