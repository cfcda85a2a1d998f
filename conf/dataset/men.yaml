# MEN (Bruni, Tran and Baroni 2014), CC BY 2.0
download: men
